"""The matrix product. As in NumPy, leading axes are a batch and a vector is a row or a column."""

import math

import numpy as np

from paddle_ref.core.dtype import FLOATS, int32, int64
from paddle_ref.kernels.define import Array, alias, gradient, kernel, unbroadcast


@kernel([*FLOATS, int32, int64])
def matmul(x: Array, y: Array) -> Array:
    if x.ndim > 2 and y.ndim == 2:  # a linear layer: one large product beats many small ones
        return (_as_rows(x) @ y).reshape(*x.shape[:-1], y.shape[1])
    return x @ y


@gradient(matmul)
def matmul_grad(
    x: Array, y: Array, out_grad: Array, *, wanted: tuple[bool, ...]
) -> tuple[Array | None, Array | None]:
    left, right = x, y
    if y.ndim == 1:
        right, out_grad = y[:, None], out_grad[..., None]
    if x.ndim == 1:
        left, out_grad = x[None], np.expand_dims(out_grad, -2)
    if right.ndim == 2:
        left, out_grad = _as_rows(left), _as_rows(out_grad)
    x_grad = unbroadcast(out_grad @ right.mT, left.shape).reshape(x.shape) if wanted[0] else None
    y_grad = unbroadcast(left.mT @ out_grad, right.shape).reshape(y.shape) if wanted[1] else None
    return x_grad, y_grad


alias("bmm", "matmul")


def _as_rows(x: Array) -> Array:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
