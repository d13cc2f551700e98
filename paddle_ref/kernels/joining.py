"""Kernels that join several tensors into one."""

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.kernels.define import Array, Shape, gradient, kernel


@kernel(ALL_DTYPES, only_moves=True)
def concat(*xs: Array, axis: int) -> Array:
    return np.concatenate(xs, axis)


@gradient(concat)
def concat_grad(out_grad: Array, *, xs_shape: list[Shape], axis: int) -> tuple[Array, ...]:
    seams = np.cumsum([shape[axis] for shape in xs_shape])[:-1]
    return tuple(part.copy() for part in np.split(out_grad, seams, axis))


@kernel(ALL_DTYPES, only_moves=True)
def stack(*xs: Array, axis: int) -> Array:
    return np.stack(xs, axis)


@gradient(stack)
def stack_grad(out_grad: Array, *, axis: int) -> tuple[Array, ...]:
    return tuple(part.copy() for part in np.moveaxis(out_grad, axis, 0))
