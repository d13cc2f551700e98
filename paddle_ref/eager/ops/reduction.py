"""Reductions along some axes, or along all."""

import math
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import as_dtype
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import as_type, cast
from paddle_ref.eager.promotion import as_float
from paddle_ref.eager.tensor import Tensor


def sum(
    x: Tensor, axis: Any = None, dtype: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    if isinstance(dtype, bool):  # as in `x.sum(1, True)`
        dtype, keepdim = None, dtype
    return apply("sum", x, axis=() if axis is None else axis, keepdim=keepdim, dtype=dtype)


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
    return _reduce("logsumexp", as_float(checks.tensor("logsumexp", x)), axis, keepdim)


def cumsum(x: Tensor, axis: Any = None, dtype: Any = None, name: str | None = None) -> Tensor:
    is_float = checks.tensor("cumsum", x).dtype.kind == "float"
    x = as_type(x, as_dtype(dtype or (x.dtype if is_float else "int64")))
    return apply("cumsum", x, axis=-1 if axis is None else axis, flatten=axis is None)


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
    return apply(op, x, axis=() if axis is None else axis, keepdim=keepdim)


def _position(op: str, x: Tensor, axis: Any, keepdim: bool, dtype: Any) -> Tensor:
    along = {"axis": 0 if axis is None else axis, "flatten": axis is None}
    return apply(op, x, **along, keepdims=keepdim, dtype=dtype)
