"""Activations that look at a whole axis."""

from typing import Any

from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor, shape_of


def softmax(x: Tensor, axis: int = -1, dtype: Any = None, name: str | None = None) -> Tensor:
    return _along_axis("softmax", x, axis, dtype)


def log_softmax(x: Tensor, axis: int = -1, dtype: Any = None, name: str | None = None) -> Tensor:
    return _along_axis("log_softmax", x, axis, dtype)


def _along_axis(op: str, x: Tensor, axis: int, dtype: Any) -> Tensor:
    axis = checks.axis_of(op, axis, len(shape_of(op, x)))
    x = x if dtype is None else x.astype(dtype)
    return apply(op, x, axis=axis) if x.ndim else apply(op, x.flatten(), axis=0).squeeze()
