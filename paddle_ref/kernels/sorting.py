"""Sorting. NaN counts as the largest value, and equal values keep their order."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import NUMBERS
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel
from paddle_ref.kernels.errors import CHOOSING
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import with_sizes


@kernel(NUMBERS, as_is=("indices",), outputs=("out", "indices"), error=[CHOOSING])
def topk(x: Array, *, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    if not x.ndim:
        return x.copy(), np.zeros((), np.int64)
    if largest:  # sort the reversed tensor, and read the answer from its end
        order = x.shape[axis] - 1 - np.flip(np.flip(x, axis).argsort(axis, stable=True), axis)
    else:
        order = x.argsort(axis, stable=True)
    indices = order.take(np.arange(k), axis).astype(np.int64)
    return np.take_along_axis(x, indices, axis), indices


@gradient(topk)
def topk_grad(indices: Array, out_grad: Array, *, x_shape: Shape, axis: int) -> Array:
    if not x_shape:
        return out_grad.copy()
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    np.put_along_axis(x_grad, indices, out_grad, axis)
    return x_grad


alias("argsort", "topk")  # with `k` as long as the axis


@lowers(topk, shape=lambda x, k, axis, **_: [with_sizes(x.shape, axis, k) if x.ndim else ()] * 2)
def _topk(op: str, x: Operand, *, k: int, axis: int = -1, largest: bool = True) -> Any:
    axis = checks.axis_of(op, axis, x.ndim)
    if not 0 <= k <= (size := x.shape[axis] if x.ndim else 1):
        raise InvalidArgument(f"{op}: k is {k}, but axis {axis} has {size} elements.")
    return {"k": k, "axis": axis, "largest": largest}


@lowers("argsort", shape=lambda x, **_: [x.shape] * 2)
def _argsort(op: str, x: Operand, *, axis: int = -1, descending: bool = False) -> Any:
    size = x.shape[checks.axis_of(op, axis, x.ndim)] if x.ndim else 1
    return _topk(op, x, k=size, axis=axis, largest=descending)
