"""The metrics of a run, such as the loss. They are kept as sums, which can be added over
batches.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import paddle_ref as paddle
from paddle_ref.nn import Layer
from paddle_ref.tools.trainer import models
from paddle_ref.tools.trainer.config import Config
from paddle_ref.tools.trainer.data import Batch, Part


def measure(config: Config, part: Part, model: Layer, batch: Batch) -> tuple[Any, dict[str, float]]:
    """Return the loss, and each metric times the number of images. The key ``images`` has that
    number.
    """
    logits = models.logits_of(model(paddle.to_tensor(batch.images))).astype("float32")
    targets = paddle.to_tensor(batch.targets)
    terms = [entry.CELoss(logits, targets) for entry in getattr(config.Loss, part)]
    loss = sum(terms[1:], terms[0]) if terms else None
    figures = {"images": 1.0} | ({} if loss is None else {"loss": loss.item()})
    if batch.targets.ndim == 1:  # after mixup, an image has no single correct label
        for entry in getattr(config.Metric, part):
            figures |= entry.TopkAcc(logits.numpy(), batch.targets)
    return loss, {name: value * len(batch.images) for name, value in figures.items()}


def added(sums: Sequence[Mapping[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for each in sums for name in each)
    return {name: sum(each.get(name, 0.0) for each in sums) for name in names}


def means(sums: Mapping[str, float]) -> dict[str, float]:
    return {name: total / sums["images"] for name, total in sums.items() if name != "images"}


def as_text(sums: Mapping[str, float]) -> str:
    return ", ".join(f"{name}: {value:.5f}" for name, value in means(sums).items())
