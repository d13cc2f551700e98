"""Element-wise ops and products."""

import math
from collections.abc import Callable

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops import arithmetic, comparison
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import CALLS, call
from paddle_ref.nn import functional

_UNARY = """
    abs ceil cos exp floor log reciprocal rsqrt sign sin sqrt square isfinite isinf isnan
    logical_not bitwise_not relu relu6 sigmoid tanh hardswish silu swish assign mean_all
"""
_BINARY = """
    add subtract multiply divide floor_divide remainder elementwise_pow maximum minimum
    equal not_equal less_than less_equal greater_than greater_equal logical_and logical_or
    bitwise_and bitwise_or
"""


def _unary(op: str) -> Callable[..., Tensor]:
    def run(x: Tensor) -> Tensor:
        return apply(op, x)

    return run


def _binary(op: str) -> Callable[..., Tensor]:
    def run(x: Tensor, y: Tensor, *, axis: int = -1) -> Tensor:
        if axis != -1 and x.ndim != y.ndim:
            x, y = (
                (x, _aligned(op, y, x, axis)) if x.ndim > y.ndim else (_aligned(op, x, y, axis), y)
            )
        if x.shape != y.shape:
            checks.broadcast(op, tuple(x.shape), tuple(y.shape))
        return apply(op, x, y)

    return run


def _aligned(op: str, short: Tensor, long: Tensor, axis: int) -> Tensor:
    """Paddle 2's broadcasting: the shorter shape begins at ``axis`` of the longer one."""
    if not 0 <= axis <= long.ndim - short.ndim:
        raise InvalidArgument(f"{op}: {short.shape} does not fit {long.shape} at axis {axis}.")
    return apply("reshape", short, shape=(*short.shape, *[1] * (long.ndim - short.ndim - axis)))


CALLS.update({op: _unary(op) for op in _UNARY.split()})
CALLS.update({op: _binary(op) for op in _BINARY.split()})


@call
def add_n(first: Tensor, *others: Tensor) -> Tensor:
    for other in others:
        checks.require_shape("add_n", "each input", other, tuple(first.shape))
    return apply("add_n", first, *others)


@call
def scale(
    x: Tensor, *, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True
) -> Tensor:
    if x.dtype.kind == "int" and scale == int(scale) and bias == int(bias):
        scale, bias = int(scale), int(bias)  # large integers would not survive a float
    return arithmetic.scale(x, scale, bias, bias_after_scale)


@call
def pow_(x: Tensor, *, y: float) -> Tensor:
    return arithmetic.pow(x, int(y) if x.dtype.kind == "int" else y)


@call
def clip(x: Tensor, *, min: float, max: float) -> Tensor:
    if x.dtype.kind == "int":
        limit = 2 ** (8 * x.dtype.itemsize - 1) - 1
        min, max = (int(sorted([-limit - 1, bound, limit])[1]) for bound in (min, max))
    return arithmetic.clip(x, min, max)


@call
def cast(x: Tensor, *, dtype: str) -> Tensor:
    return x.cast(dtype)


@call
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return arithmetic.where(condition, x, y)


@call
def equal_all(x: Tensor, y: Tensor) -> Tensor:
    return comparison.equal_all(x, y)


@call
def allclose(x: Tensor, y: Tensor, *, rtol: float, atol: float, equal_nan: bool = False) -> Tensor:
    return comparison.allclose(x, y, rtol, atol, equal_nan)


@call
def leaky_relu(x: Tensor, *, negative_slope: float = 0.02) -> Tensor:
    return functional.leaky_relu(x, negative_slope)


@call
def hardsigmoid(x: Tensor, *, slope: float = 0.2, offset: float = 0.5) -> Tensor:
    return functional.hardsigmoid(x, slope, offset)


@call
def gelu(x: Tensor, *, approximate: bool = False) -> Tensor:
    return functional.gelu(x, approximate)


@call
def matmul(x: Tensor, y: Tensor, *, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    return arithmetic.matmul(x, y, transpose_x, transpose_y)


@call
def bmm(x: Tensor, y: Tensor) -> Tensor:
    return arithmetic.bmm(x, y)


@call
def matmul_with_flatten(
    x: Tensor, y: Tensor, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1
) -> Tensor:
    op, attrs = "matmul_with_flatten", {"x_leading": x_num_col_dims, "y_leading": y_num_col_dims}
    columns, rows = math.prod(x.shape[x_num_col_dims:]), math.prod(y.shape[:y_num_col_dims])
    if columns != rows:
        raise InvalidArgument(
            f"{op}: x of shape {x.shape} has {columns} columns, "
            f"but y of shape {y.shape} has {rows} rows."
        )
    checks.same_dtype(op, [x, y])
    return apply(op, x, y, **attrs)
