"""Sorting. NaN counts as the largest value, and equal values keep their order."""

import numpy as np

from paddle_ref.core.dtype import NUMBERS
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel


@kernel(NUMBERS, as_is=("indices",), outputs=("out", "indices"))
def topk(x: Array, *, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    if largest:  # sort the reversed tensor, and read the answer from its end
        order = x.shape[axis] - 1 - np.flip(np.flip(x, axis).argsort(axis, stable=True), axis)
    else:
        order = x.argsort(axis, stable=True)
    indices = order.take(np.arange(k), axis).astype(np.int64)
    return np.take_along_axis(x, indices, axis), indices


@gradient(topk)
def topk_grad(indices: Array, out_grad: Array, *, x_shape: Shape, axis: int) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype)
    np.put_along_axis(x_grad, indices, out_grad, axis)
    return x_grad


alias("argsort", "topk")  # with `k` as long as the axis
