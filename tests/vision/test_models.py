import re

import numpy as np
import pytest
from support import assert_close, events, fallbacks

import paddle_ref as paddle
from paddle_ref.vision import models

IMAGES = (2, 3, 64, 64)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def layout(model):
    """Keys and shapes in order, and the generated names, which `.pdopt` files are keyed by."""
    state = model.state_dict()
    firsts = {}
    for tensor in state.values():
        kind, number = re.match(r"(\w+)_(\d+)\.", tensor.name).groups()
        firsts.setdefault(kind, int(number))

    def renumbered(name):
        return re.sub(r"(\w+)_(\d+)\.", lambda m: f"{m[1]}_{int(m[2]) - firsts[m[1]]}.", name)

    return (
        [(key, list(tensor.shape), renumbered(tensor.name)) for key, tensor in state.items()],
        [(name, parameter.stop_gradient) for name, parameter in model.named_parameters()],
    )


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("LeNet", {}, (2, 1, 28, 28)),
        ("LeNet", {"num_classes": 0}, (2, 1, 28, 28)),
        ("resnet18", {"num_classes": 7}, IMAGES),
        ("mobilenet_v3_small", {"scale": 0.35, "num_classes": 0}, IMAGES),
        slow("resnet18", {"num_classes": 0, "with_pool": False}, IMAGES),
        slow("resnet34", {}, IMAGES),
        slow("resnet50", {}, IMAGES),
        slow("resnet50", {"groups": 4, "width": 8, "num_classes": 0}, IMAGES),
        slow("vgg16", {}, IMAGES),
        slow("vgg16", {"batch_norm": True, "num_classes": 0, "with_pool": False}, IMAGES),
        slow("mobilenet_v3_small", {}, IMAGES),
        slow("mobilenet_v3_large", {}, IMAGES),
        slow("mobilenet_v3_large", {"scale": 0.6, "num_classes": 0, "with_pool": False}, IMAGES),
    ],
)
def test_a_model_equals_paddles(oracle, name, options, shape):
    ours, real = (getattr(zoo, name)(**options) for zoo in (models, oracle.vision.models))
    assert layout(ours) == layout(real)
    ours.set_state_dict({key: tensor.numpy() for key, tensor in real.state_dict().items()})
    images = np.random.default_rng(0).standard_normal(shape, "float32")
    for mode in ("train", "eval"):  # the second pass uses the statistics that the first one kept
        for model in (ours, real):
            getattr(model, mode)()
            for layer in model.sublayers():
                if type(layer).__name__ == "Dropout":
                    layer.eval()
        with paddle.no_grad(), oracle.no_grad():
            outputs = ours(paddle.to_tensor(images)), real(oracle.to_tensor(images))
        assert_close(outputs[0].numpy(), outputs[1].numpy(), 1e-3, mode)


@pytest.mark.parametrize("card", ["mlu", "xpu"])
@pytest.mark.parametrize("make", [models.resnet18, slow(models.resnet50)])
def test_a_resnet_training_step_never_leaves_the_card(card, make):
    paddle.set_device(card)
    model = make(num_classes=10)
    optimizer = paddle.optimizer.Momentum(0.1, parameters=model.parameters(), weight_decay=1e-4)
    images, labels = paddle.randn([2, 3, 32, 32]), paddle.to_tensor([[1], [7]])
    before = model.conv1.weight.numpy()
    with events() as seen:
        paddle.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()
    assert {"flatten", "reshape"} & {event.op for event in seen}
    assert {"conv2d_grad", "batch_norm_grad", "momentum"} <= {e.op.rstrip("_") for e in seen}
    assert fallbacks(seen) == []
    assert (model.conv1.weight.numpy() != before).any()


def test_pretrained_weights_come_from_paddles_cache(oracle, tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    path = tmp_path / ".cache/paddle/hapi/weights/mobilenet_v3_small_x1.0.pdparams"
    with pytest.raises(FileNotFoundError, match=f"{re.escape(str(path))}.*pretrained=False"):
        models.mobilenet_v3_small(pretrained=True)
    real = oracle.vision.models.mobilenet_v3_small()
    oracle.save(real.state_dict(), str(path))
    with pytest.warns(UserWarning, match="classifier.3"):
        ours = models.mobilenet_v3_small(pretrained=True, num_classes=2)
    np.testing.assert_array_equal(ours.conv[0].weight.numpy(), real.conv[0].weight.numpy())
