"""Calls that must be exported as other ops, because Paddle's own op would give another result.

Each function returns the result, or None if the call can stay as it is.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paddle_ref.core.dtype import HALVES, DType, float32
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.numbers import is_live


def fits_attribute(number: Any) -> bool:
    """Whether a file can store the number as an attribute. It cannot store an integer of more than
    53 bits, or NaN, which Paddle writes but cannot read back.
    """
    return not is_live(number) and float(number) == number


def _fit_float32(x: Tensor, *numbers: Any) -> bool:
    """Most ops store their numbers in float32, which is not precise enough for some tensors."""
    if any(map(is_live, numbers)):
        return False
    with np.errstate(over="ignore"):
        return x.dtype in (*HALVES, float32) or all(float(np.float32(n)) == n for n in numbers)


def _beside(op: str, x: Tensor, number: Any) -> Tensor:
    return apply(op, x, apply("full", place=x.place, shape=(), value=number, dtype=x.dtype))


def _scale(x: Tensor, *, scale: Any, bias: Any, bias_after_scale: bool) -> Tensor | None:
    if _fit_float32(x, scale, bias):
        return None
    steps = [("multiply", scale, 1), ("add", bias, 0)]
    for op, number, neutral in steps if bias_after_scale else reversed(steps):
        x = _beside(op, x, number) if is_live(number) or number != neutral else x
    return x


def _clip(x: Tensor, *, min: Any, max: Any) -> Tensor | None:
    """Paddle would replace an infinite bound by the largest finite number."""
    bounds = {"maximum": min, "minimum": max}
    bounds = {op: n for op, n in bounds.items() if is_live(n) or math.isfinite(n)}
    if len(bounds) == 2 and _fit_float32(x, min, max):
        return None
    for op, bound in bounds.items():
        x = _beside(op, x, bound)
    return x if bounds else x.clone()


def _full(*, shape: Any, value: Any, dtype: DType) -> Tensor | None:
    if fits_attribute(value):
        return None
    number = to_tensor(value, dtype)
    return number.expand(shape).clone() if shape else number


def _full_like(x: Tensor, *, value: Any, dtype: DType | None = None) -> Tensor | None:
    return _full(shape=x.shape, value=value, dtype=dtype or x.dtype)


def _set_value(x: Tensor, *, values: Any, shape: Any, **index: Any) -> Tensor | None:
    if all(map(fits_attribute, values)):
        return None
    return apply("set_value_with_tensor", x, to_tensor(values, x.dtype).reshape(shape), **index)


def _split(op: str, x: Tensor, *, axis: Any, **parts: Any) -> Any:
    """Paddle's predictor does not accept a negative axis for this op."""
    return (
        None
        if is_live(axis) or not -x.ndim <= axis < 0
        else apply(op, x, axis=axis % x.ndim, **parts)
    )


FORMS: dict[str, Callable[..., Tensor | None]] = {
    "scale": _scale,
    "clip": _clip,
    "full": _full,
    "full_like": _full_like,
    "set_value": _set_value,
    "split": partial(_split, "split"),
    "split_with_num": partial(_split, "split_with_num"),
    "sync_batch_norm": partial(apply, "batch_norm"),  # the same in eval mode, and the CPU has it
    "expand_as": lambda x, y, target_shape: apply("expand", x, shape=y.shape),
    "pow": lambda x, y: None if _fit_float32(x, y) else _beside("elementwise_pow", x, y),
    # Paddle has these for eager mode only.
    "div_scale": lambda x, scale: _beside("divide", x, scale),
    "fill": lambda x, value: apply("full_like", x, value=value, dtype=x.dtype),
    "view_shape": lambda x, dims: apply("reshape", x, shape=dims),
}
