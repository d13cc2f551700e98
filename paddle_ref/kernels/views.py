"""View kernels: the one exception to "new arrays out". They look at their input's memory."""

import math
from typing import Any

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.kernels.define import Array, Shape, gradient, kernel


@kernel(ALL_DTYPES, view=True)
def reshape(x: Array, *, shape: Shape) -> Array:
    return x.reshape(shape)


@gradient(reshape, view=True)
def reshape_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def flatten(x: Array, *, start: int, stop: int) -> Array:
    return x.reshape(*x.shape[:start], math.prod(x.shape[start : stop + 1]), *x.shape[stop + 1 :])


@gradient(flatten, view=True)
def flatten_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def squeeze(x: Array, *, axes: Shape) -> Array:
    return x.squeeze(axes)


@gradient(squeeze, view=True)
def squeeze_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def unsqueeze(x: Array, *, axes: Shape) -> Array:
    return np.expand_dims(x, axes)


@gradient(unsqueeze, view=True)
def unsqueeze_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def transpose(x: Array, *, perm: Shape) -> Array:
    return x.transpose(perm)


@gradient(transpose, view=True)
def transpose_grad(out_grad: Array, *, perm: Shape) -> Array:
    return out_grad.transpose(np.argsort(perm).tolist())


@kernel(ALL_DTYPES, view=True)
def slice_(x: Array, *, index: tuple[Any, ...]) -> Array:
    """``index`` holds integers, slices and ``None``. The ellipsis keeps a 0-d result a view."""
    return x[*index, ...]


@gradient(slice_)
def slice_grad(out_grad: Array, *, x_shape: Shape, index: tuple[Any, ...]) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype)
    x_grad[index] = out_grad
    return x_grad
