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
    """The sum along ``axis``, or of all elements if no axis is given."""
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
    """The average along ``axis``, or of all elements if no axis is given."""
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
    """The variance along ``axis``, or of all elements. By default the divisor is ``n - 1``."""
    x = as_float(checks.tensor("var", x))
    wide = promote(x.dtype, float32)
    squares = sum((x - mean(x, axis, keepdim=True)).pow(2), axis, wide, keepdim)
    count = as_type(cast(numel(x), int64) / cast(numel(squares), int64), wide)
    if correction := correction if unbiased is None else bool(unbiased):
        count = (count - float(correction)).maximum(zeros_like(count))
        count.less_equal(0).any()  # Paddle runs this check to warn; we give no warning
    return as_type(squares / count, x.dtype)


def std(
    x: Tensor,
    axis: Any = None,
    unbiased: bool = True,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The standard deviation along ``axis``, or of all elements: the square root of ``var``."""
    return var(x, axis, unbiased, keepdim).sqrt()


def logsumexp(
    x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None
) -> Tensor:
    """``log(sum(exp(x)))`` along ``axis``, or over all elements, computed without overflow."""
    return _reduce("logsumexp", as_float(checks.tensor("logsumexp", x)), axis, keepdim)


def cumsum(x: Tensor, axis: Any = None, dtype: Any = None, name: str | None = None) -> Tensor:
    """The running sums along ``axis``. Without an axis, the tensor is flattened first."""
    is_float = checks.tensor("cumsum", x).dtype.kind == "float"
    x = as_type(x, as_dtype(dtype or (x.dtype if is_float else "int64")))
    return apply("cumsum", x, axis=-1 if axis is None else axis, flatten=axis is None)


def prod(
    x: Tensor,
    axis: Any = None,
    keepdim: bool = False,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """The product of the elements along some axes, or of all."""
    x = checks.tensor("prod", x) if dtype is None else as_type(x, as_dtype(dtype))
    return _reduce("prod", x, axis, keepdim)


def cumprod(x: Tensor, dim: Any = None, *, dtype: Any = None, name: str | None = None) -> Tensor:
    """The running product along an axis, or through all elements."""
    x = checks.tensor("cumprod", x) if dtype is None else as_type(x, as_dtype(dtype))
    return apply("cumprod", x.flatten(), dim=0) if dim is None else apply("cumprod", x, dim=dim)


def max(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The largest value along ``axis``, or of all elements if no axis is given."""
    return _reduce("max", x, axis, keepdim)


def min(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """The smallest value along ``axis``, or of all elements if no axis is given."""
    return _reduce("min", x, axis, keepdim)


def all(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """Whether every element is true, along ``axis`` or in the whole tensor."""
    return _reduce("all", x, axis, keepdim)


def any(x: Tensor, axis: Any = None, keepdim: bool = False, name: str | None = None) -> Tensor:
    """Whether at least one element is true, along ``axis`` or in the whole tensor."""
    return _reduce("any", x, axis, keepdim)


def argmax(
    x: Tensor,
    axis: Any = None,
    keepdim: bool = False,
    dtype: Any = "int64",
    name: str | None = None,
) -> Tensor:
    """The index of the largest value along ``axis``, or in the flattened tensor."""
    return _position("argmax", x, axis, keepdim, dtype)


def argmin(
    x: Tensor,
    axis: Any = None,
    keepdim: bool = False,
    dtype: Any = "int64",
    name: str | None = None,
) -> Tensor:
    """The index of the smallest value along ``axis``, or in the flattened tensor."""
    return _position("argmin", x, axis, keepdim, dtype)


def _reduce(op: str, x: Tensor, axis: Any, keepdim: bool) -> Tensor:
    return apply(op, x, axis=() if axis is None else axis, keepdim=keepdim)


def _position(op: str, x: Tensor, axis: Any, keepdim: bool, dtype: Any) -> Tensor:
    along = {"axis": 0 if axis is None else axis, "flatten": axis is None}
    return apply(op, x, **along, keepdims=keepdim, dtype=dtype)
