"""Reductions along some axes, or along all."""

import math
from typing import Any

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import as_type, cast
from paddle_ref.eager.promotion import as_float
from paddle_ref.eager.tensor import Tensor, shape_of


def sum(
    x: Tensor, axis: Any = None, dtype: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    if isinstance(dtype, bool):  # as in `x.sum(1, True)`
        dtype, keepdim = None, dtype
    if dtype is None:
        return _reduce("sum", x, axis, keepdim)
    shape_of("sum", x)
    return as_type(_reduce("sum", as_type(x, as_dtype(dtype)), axis, keepdim), as_dtype(dtype))


def mean(
    x: Tensor,
    axis: Any = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: Any = None,
) -> Tensor:
    return _reduce("mean", x if dtype is None else cast(x, dtype), axis, keepdim)


def var(
    x: Tensor,
    axis: Any = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    correction: float = 1,
) -> Tensor:
    squares = sum((x - mean(x, axis, keepdim=True)).square(), axis, keepdim=keepdim)
    count = math.prod(x.shape[each] for each in checks.axes_of("var", axis, x.ndim))
    freedom = count - (correction if unbiased is None else bool(unbiased))
    return squares / (freedom if freedom > 0 else 0)


def std(
    x: Tensor,
    axis: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    return var(x, axis, unbiased, keepdim).sqrt()


def logsumexp(
    x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    shape_of("logsumexp", x)
    return _reduce("logsumexp", as_float(x), axis, keepdim)


def cumsum(x: Tensor, axis: Any = None, dtype: Any = None, name: str | None = None) -> Tensor:
    ndim = len(shape_of("cumsum", x))
    x = as_type(x, as_dtype(dtype or (x.dtype if x.dtype.kind == "float" else "int64")))
    if axis is None:
        return apply("cumsum", x.flatten(), axis=0)
    axis = checks.axis_of("cumsum", axis, ndim)
    return apply("cumsum", x, axis=axis) if ndim else x.clone()


def max(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    return _reduce("max", x, axis, keepdim)


def min(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    return _reduce("min", x, axis, keepdim)


def all(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    return _reduce("all", x, axis, keepdim)


def any(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    return _reduce("any", x, axis, keepdim)


def argmax(
    x: Tensor,
    axis: Any = None,
    keepdim: bool = False,
    dtype: Any = "int64",
    name: str | None = None,
) -> Tensor:
    return _position("argmax", x, axis, keepdim, dtype)


def argmin(
    x: Tensor,
    axis: Any = None,
    keepdim: bool = False,
    dtype: Any = "int64",
    name: str | None = None,
) -> Tensor:
    return _position("argmin", x, axis, keepdim, dtype)


def _reduce(op: str, x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    axes = checks.axes_of(op, axis, len(shape_of(op, x)))
    if op in ("max", "min"):
        _require_elements(op, x, axes)
    return apply(op, x, axes=axes, keepdim=bool(keepdim))


def _position(op: str, x: Tensor, axis: Any, keepdim: bool, dtype: Any) -> Tensor:
    ndim = len(shape_of(op, x))
    axis = None if axis is None else checks.axis_of(op, axis, ndim)
    _require_elements(op, x, checks.axes_of(op, axis, ndim))
    return apply(op, x, axis=axis if ndim else None, keepdim=bool(keepdim), dtype=as_dtype(dtype))


def _require_elements(op: str, x: Tensor, axes: tuple[int, ...]) -> None:
    if 0 in [x.shape[axis] for axis in axes]:
        raise InvalidArgument(f"{op}: a tensor of shape {x.shape} has no element to choose.")
