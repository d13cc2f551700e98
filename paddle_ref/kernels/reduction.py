"""Reductions. ``axes`` are never negative, and ``keepdim`` keeps them with size 1."""

import math

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, NUMBERS, DType
from paddle_ref.kernels.define import Array, Shape, gradient, kernel


@kernel(ALL_DTYPES)
def sum_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return x.sum(axes, dtype=x.dtype if x.dtype.kind == "f" else np.int64, keepdims=keepdim)


@gradient(sum_)
def sum_grad(out_grad: Array, *, x_shape: Shape, axes: Shape, keepdim: bool) -> Array:
    return np.broadcast_to(_with_axes(out_grad, axes, keepdim), x_shape).copy()


@kernel(ALL_DTYPES)
def mean(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    return (sum_(x, axes=axes, keepdim=keepdim) / count).astype(x.dtype)


@gradient(mean)
def mean_grad(out_grad: Array, *, x_shape: Shape, axes: Shape, keepdim: bool) -> Array:
    count = math.prod(x_shape[axis] for axis in axes)
    return sum_grad(out_grad / count, x_shape=x_shape, axes=axes, keepdim=keepdim)


@kernel(NUMBERS)
def max_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return x.max(axes, keepdims=keepdim)


@gradient(max_)
def max_grad(x: Array, out: Array, out_grad: Array, *, axes: Shape, keepdim: bool) -> Array:
    """Elements that tie for the extreme share its gradient equally."""
    winners = (x == _with_axes(out, axes, keepdim)).astype(x.dtype)
    return winners * _with_axes(out_grad, axes, keepdim) / winners.sum(axes, keepdims=True)


@kernel(NUMBERS)
def min_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return x.min(axes, keepdims=keepdim)


@gradient(min_)
def min_grad(x: Array, out: Array, out_grad: Array, *, axes: Shape, keepdim: bool) -> Array:
    return max_grad(x, out, out_grad, axes=axes, keepdim=keepdim)


@kernel(NUMBERS)
def argmax(x: Array, *, axis: int | None, keepdim: bool, dtype: DType) -> Array:
    return np.argmax(x, axis, keepdims=keepdim).astype(dtype.numpy)


@kernel(NUMBERS)
def argmin(x: Array, *, axis: int | None, keepdim: bool, dtype: DType) -> Array:
    return np.argmin(x, axis, keepdims=keepdim).astype(dtype.numpy)


@kernel(ALL_DTYPES)
def all_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return np.asarray(x.all(axes, keepdims=keepdim))


@kernel(ALL_DTYPES)
def any_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return np.asarray(x.any(axes, keepdims=keepdim))


@kernel()
def logsumexp(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    top = x.max(axes, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    out = np.log(np.exp(x - top).sum(axes, keepdims=True)) + top
    return out if keepdim else out.squeeze(axes)


@gradient(logsumexp)
def logsumexp_grad(x: Array, out: Array, out_grad: Array, *, axes: Shape, keepdim: bool) -> Array:
    return _with_axes(out_grad, axes, keepdim) * np.exp(x - _with_axes(out, axes, keepdim))


@kernel(NUMBERS)
def cumsum(x: Array, *, axis: int) -> Array:
    return x.cumsum(axis, dtype=x.dtype)


@gradient(cumsum)
def cumsum_grad(out_grad: Array, *, axis: int) -> Array:
    return np.flip(np.flip(out_grad, axis).cumsum(axis), axis)


def _with_axes(reduced: Array, axes: Shape, keepdim: bool) -> Array:
    return reduced if keepdim else np.expand_dims(reduced, axes)
