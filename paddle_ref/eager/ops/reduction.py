"""Reductions along some axes, or along all."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import as_dtype, float32, int64, promote
from paddle_ref.dispatch.hints import hinted
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import as_type, cast, numel, zeros_like
from paddle_ref.eager.promotion import as_float
from paddle_ref.eager.tensor import Tensor


def sum(
    x: Tensor, axis: Any = None, dtype: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    if isinstance(dtype, bool):  # as in `x.sum(1, True)`
        dtype, keepdim = None, dtype
    axis = () if axis is None else axis
    if dtype is None:
        return apply("sum", x, axis=axis, keepdim=keepdim)
    with hinted(listed_as=checks.tensor("sum", x).dtype):
        return apply("sum", x, axis=axis, keepdim=keepdim, dtype=dtype)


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
    x = as_float(checks.tensor("var", x))
    wide = promote(x.dtype, float32)
    squares = sum((x - mean(x, axis, keepdim=True)).pow(2), axis, wide, keepdim)
    count = as_type(cast(numel(x), int64) / cast(numel(squares), int64), wide)
    if correction := correction if unbiased is None else bool(unbiased):
        count = (count - float(correction)).maximum(zeros_like(count))
        count.less_equal(0).any()  # Paddle asks this in order to warn; here the NaN has to say it
    return as_type(squares / count, x.dtype)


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
