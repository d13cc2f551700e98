"""Reductions. ``axes`` are never negative, and ``keepdim`` keeps them with size 1."""

import math
from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, NUMBERS, DType, int64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import CHOOSING, SATURATING, SUMS
from paddle_ref.kernels.lowering import Call, Ints, Operand, lowers
from paddle_ref.kernels.shapes import scalar


@kernel(ALL_DTYPES, error=[SUMS])
def sum_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return x.sum(axes, dtype=x.dtype if x.dtype.kind == "f" else np.int64, keepdims=keepdim)


@gradient(sum_)
def sum_grad(out_grad: Array, *, x_shape: Shape, axes: Shape, keepdim: bool) -> Array:
    return np.broadcast_to(with_axes(out_grad, axes, keepdim), x_shape).copy()


@kernel(ALL_DTYPES, error=[SUMS])
def mean(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    return (sum_(x, axes=axes, keepdim=keepdim) / count).astype(x.dtype)


@gradient(mean)
def mean_grad(out_grad: Array, *, x_shape: Shape, axes: Shape, keepdim: bool) -> Array:
    count = math.prod(x_shape[axis] for axis in axes)
    return sum_grad(out_grad / count, x_shape=x_shape, axes=axes, keepdim=keepdim)


@kernel(shape=scalar, error=[SUMS])
def mean_all(x: Array) -> Array:
    return mean(x, axes=tuple(range(x.ndim)), keepdim=False)


@gradient(mean_all)
def mean_all_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return mean_grad(out_grad, x_shape=x_shape, axes=tuple(range(len(x_shape))), keepdim=False)


@kernel(NUMBERS, error=[CHOOSING])
def max_(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return x.max(axes, keepdims=keepdim)


@gradient(max_)
def max_grad(x: Array, out: Array, out_grad: Array, *, axes: Shape, keepdim: bool) -> Array:
    """Elements that tie for the extreme share its gradient equally."""
    winners = (x == with_axes(out, axes, keepdim)).astype(x.dtype)
    return winners * with_axes(out_grad, axes, keepdim) / winners.sum(axes, keepdims=True)


@kernel(NUMBERS, error=[CHOOSING])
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


@kernel(error=[SATURATING])
def logsumexp(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    top = x.max(axes, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    out = np.log(np.exp(x - top).sum(axes, keepdims=True)) + top
    return out if keepdim else out.squeeze(axes)


@gradient(logsumexp)
def logsumexp_grad(x: Array, out: Array, out_grad: Array, *, axes: Shape, keepdim: bool) -> Array:
    return with_axes(out_grad, axes, keepdim) * np.exp(x - with_axes(out, axes, keepdim))


def reduced_shape(
    x: Operand, *, axis: Ints, keepdim: bool, reduce_all: bool = False, **_: Any
) -> Shape:
    axes = checks.axes_of("reduce", () if reduce_all else axis, x.ndim)
    return tuple(1 if i in axes else n for i, n in enumerate(x.shape) if keepdim or i not in axes)


@lowers(mean, max_, min_, all_, any_, logsumexp, shape=reduced_shape)
def along_axes(
    op: str, x: Operand, *, axis: Ints = (), keepdim: bool = False, reduce_all: bool = False
) -> Any:
    axes = checks.axes_of(op, () if reduce_all else axis, x.ndim)
    if op in CHOOSING:
        _require_elements(op, x, axes)
    return {"axes": axes, "keepdim": keepdim}


@lowers(sum_, shape=reduced_shape)
def _sum(
    op: str,
    x: Operand,
    *,
    axis: Ints = (),
    keepdim: bool = False,
    reduce_all: bool = False,
    dtype: DType | None = None,
) -> Any:
    options: dict[str, Any] = {"axis": axis, "keepdim": keepdim, "reduce_all": reduce_all}
    if dtype is None:
        return along_axes(op, x, **options)
    if dtype is (x.dtype if x.dtype.kind == "float" else int64):
        return Call(op, x, **options)
    terms = x if x.dtype is dtype else Call("cast", x, dtype=dtype)
    return Call("cast", Call(op, terms, **options), dtype=dtype)


def _position_shape(x: Operand, *, axis: int, keepdims: bool, flatten: bool, **_: Any) -> Shape:
    return reduced_shape(x, axis=[axis], keepdim=keepdims, reduce_all=flatten)


@lowers(argmax, argmin, shape=_position_shape)
def _position(
    op: str,
    x: Operand,
    *,
    axis: int,
    keepdims: bool = False,
    flatten: bool = False,
    dtype: DType | None = None,
) -> Any:
    axes = checks.axes_of(op, () if flatten else axis, x.ndim)
    _require_elements(op, x, axes)
    along = None if flatten or not axes else axes[0]
    return {"axis": along, "keepdim": keepdims, "dtype": dtype or int64}


def _require_elements(op: str, x: Operand, axes: Shape) -> None:
    if 0 in [x.shape[axis] for axis in axes]:
        raise InvalidArgument(f"{op}: a tensor of shape {list(x.shape)} has no element to choose.")


@kernel(NUMBERS, error=[SUMS])
def cumsum(x: Array, *, axis: int) -> Array:
    return x.cumsum(axis, dtype=x.dtype)


@lowers(cumsum, shape=lambda x, flatten, **_: (x.size,) if flatten else x.shape)
def _cumsum(
    op: str,
    x: Operand,
    *,
    axis: int = -1,
    flatten: bool = False,
    exclusive: Literal[False] = False,
    reverse: Literal[False] = False,
) -> Any:
    axis = checks.axis_of(op, axis, x.ndim)
    if x.ndim and not flatten:
        return {"axis": axis}
    sums = Call(op, Call("flatten", x, start_axis=0, stop_axis=-1))
    return sums if flatten else Call("squeeze", sums)


@gradient(cumsum)
def cumsum_grad(out_grad: Array, *, axis: int) -> Array:
    return np.flip(np.flip(out_grad, axis).cumsum(axis=axis), axis)


def with_axes(reduced: Array, axes: Shape, keepdim: bool) -> Array:
    return reduced if keepdim else np.expand_dims(reduced, axes)
