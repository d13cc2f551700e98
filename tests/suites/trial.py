"""What the builders of the suites' models share. ``paddle`` is real Paddle, or us in its place."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import paddle

random = np.random.default_rng(1)
# In a deep untrained network, one rounding error flips ReLUs, and changes the gradient by a tenth.
# With this bias in each batch norm, few values lie near a ReLU's corner, yet some are cut off.
SHIFT = 2.0


class Trial(NamedTuple):
    model: Any
    loss: Callable[[], Any]  # of one fixed batch
    specs: list[Any]  # for the export
    example: list[np.ndarray]  # the inputs of the exported model, in its order


def normal(*shape):
    return random.standard_normal(shape).astype("float32")


def whole(low, high, *shape):
    return random.integers(low, high, shape)


def image_trial(model, loss, images, fixed_size=True):
    sizes = images.shape[2:] if fixed_size else [None, None]
    return Trial(model, loss, [paddle.static.InputSpec([None, 3, *sizes], name="x")], [images])


def make_repeatable(model):
    """Two frameworks draw other numbers. So the weights come from NumPy, and nothing drops out."""
    numbers, parameters = np.random.default_rng(0), dict(model.named_parameters())
    for name, parameter in sorted(parameters.items()):
        is_table = "pos_encoder" in name or "head.proj_conv" in name  # fixed, and not random
        if is_table or name.endswith(("_mean", "_variance")) or not parameter.is_floating_point():
            continue
        is_norm = f"{name.rpartition('.')[0]}._variance" in parameters
        values = numbers.standard_normal(parameter.shape, np.float32)
        if values.ndim > 1:
            values *= (values[0].size if values.ndim > 2 else len(values)) ** -0.5
        else:
            values = 0.02 * values + (
                1 if name.endswith(("weight", "scale", "alpha")) else SHIFT * is_norm
            )
        parameter.set_value(np.asarray(values, "float32"))
    for layer in model.sublayers():
        for rate in ("p", "drop_prob"):
            if type(layer).__name__.startswith("Drop") and hasattr(layer, rate):
                setattr(layer, rate, 0.0)
