"""Reductions along some axes, or along all."""

from typing import Any

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import as_type
from paddle_ref.eager.tensor import Tensor, shape_of


def sum(
    x: Tensor, axis: Any = None, dtype: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    if dtype is None:
        return _reduce("sum", x, axis, keepdim)
    shape_of("sum", x)
    return as_type(_reduce("sum", as_type(x, as_dtype(dtype)), axis, keepdim), as_dtype(dtype))


def mean(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    return _reduce("mean", x, axis, keepdim)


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
