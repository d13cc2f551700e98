"""Models of PaddleOCR."""

from pathlib import Path

import numpy as np
import paddle
import yaml
from ppocr.losses import build_loss
from ppocr.modeling.architectures import build_model
from trial import image_trial, normal, whole


def _batch(config):
    """The images, and then the labels, as the suite's data sets give them."""
    kind, lengths = config["model"]["model_type"], np.array([5, 8])
    if kind == "det":
        text = np.zeros((2, 64, 64), "float32")
        text[:, 20:30, 10:50] = 1
        return [normal(2, 3, 64, 64), 0.3 + 0.4 * text, text, text, np.ones_like(text)]
    if kind == "cls":
        return [normal(2, 3, 48, 192), whole(0, 2, 2)]
    if config["loss"]["name"] == "CTCLoss":
        return [normal(2, 3, 32, 100), whole(1, 37, 2, 25), lengths]
    labels = [whole(1, 37, 2, 25), whole(4, 40, 2, 25), lengths, np.ones(2, "float32")]
    return [normal(2, 3, 48, 320), *labels]


def build(name):
    config = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))[name]
    arrays, takes_labels = _batch(config), config["loss"]["name"] == "MultiLoss"
    model, criterion = build_model(config["model"]), build_loss(config["loss"])
    batch = list(map(paddle.to_tensor, arrays))

    def loss():
        return criterion(model(batch[0], batch[1:] if takes_labels else None), batch)["loss"]

    return image_trial(model, loss, arrays[0])
