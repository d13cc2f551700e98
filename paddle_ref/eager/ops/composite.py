"""Everyday functions that are a line or two of other ops."""

from typing import Any

import numpy as np

from paddle_ref.eager import checks
from paddle_ref.eager.ops.arithmetic import divide, multiply, where
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.ops.indexing import getitem, index_select
from paddle_ref.eager.tensor import Tensor, shape_of


def dot(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    checks.require_shape("dot", "y", y, shape_of("dot", x))
    return multiply(x, y).sum(-1, x.dtype)


def reciprocal(x: Tensor, name: str | None = None) -> Tensor:
    return divide(1, x)


def masked_fill(x: Tensor, mask: Tensor, value: Any, name: str | None = None) -> Tensor:
    shape_of("masked_fill", x)
    shape_of("masked_fill", mask)
    return where(mask.astype("bool"), value, x).astype(x.dtype)


def masked_select(x: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    shape = checks.broadcast("masked_select", *(shape_of("masked_select", t) for t in (x, mask)))
    return getitem(x.expand(shape), mask.expand(shape))


def take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True) -> Tensor:
    op = "take_along_axis"
    checks.require_integers(op, "indices", indices)
    checks.require_rank(op, "indices", indices, ["size"] * len(shape_of(op, arr)))
    index: list[Any] = list(np.indices(arr.shape if broadcast else indices.shape, sparse=True))
    index[checks.axis_of(op, axis, arr.ndim)] = indices
    return getitem(arr, tuple(index))


def repeat_interleave(x: Tensor, repeats: Any, axis: Any = None, name: str | None = None) -> Tensor:
    op = "repeat_interleave"
    shape_of(op, x)
    x, axis = (x.flatten(), 0) if axis is None else (x, checks.axis_of(op, axis, x.ndim))
    counts = checks.new_shape(op, repeats)
    checks.broadcast(op, (len(counts),), (x.shape[axis],))
    return index_select(x, to_tensor(np.arange(x.shape[axis]).repeat(counts), place=x.place), axis)
