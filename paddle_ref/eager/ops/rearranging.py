"""Repeating, reversing and blanking out elements."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor


def expand(x: Tensor, shape: Any, *more: int, name: str | None = None) -> Tensor:
    """In ``shape``, -1 keeps that axis as it is."""
    return apply("expand", x, shape=(shape, *more) if more else shape)


def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    return apply("expand_as", x, checks.tensor("expand_as", y).detach())


def broadcast_together(op: str, *tensors: Tensor) -> list[Tensor]:
    """For the kernels of Paddle's that do not broadcast by themselves."""
    shapes = [checks.shape_of(op, x) for x in tensors]
    shape = checks.broadcast(op, *shapes)
    fit = [len(old) == len(shape) and all(map(checks.is_same_size, old, shape)) for old in shapes]
    return [x if fits else expand(x, shape) for x, fits in zip(tensors, fit, strict=True)]


def tile(x: Tensor, repeat_times: Any, name: str | None = None) -> Tensor:
    return apply("tile", x, repeat_times=repeat_times)


def repeat_interleave(x: Tensor, repeats: Any, axis: Any = None, name: str | None = None) -> Tensor:
    op = "repeat_interleave"
    x, axis = (checks.tensor(op, x).flatten(), 0) if axis is None else (x, axis)
    if isinstance(repeats, list | tuple | np.ndarray):
        repeats = to_tensor(checks.new_shape(op, repeats), "int64", checks.tensor(op, x).place)
    if isinstance(repeats, Tensor):
        return apply(f"{op}_with_tensor_index", x, repeats, axis=axis)
    return apply(op, x, repeats=repeats, axis=axis)


def flip(x: Tensor, axis: Any, name: str | None = None) -> Tensor:
    return apply("flip", x, axis=axis)


def tril(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    return apply("tril", x, diagonal=diagonal)


def triu(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    return apply("triu", x, diagonal=diagonal)
