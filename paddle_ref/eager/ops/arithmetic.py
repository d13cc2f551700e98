"""Element-wise arithmetic, and the matrix product."""

from collections.abc import Callable
from typing import Any

from paddle_ref.core.dtype import DType, bool_, float64, holds, int64, promote
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import as_type, to_tensor
from paddle_ref.eager.ops.indexing import nonzero
from paddle_ref.eager.ops.manipulation import matrix_transpose
from paddle_ref.eager.promotion import (
    as_float,
    is_number,
    is_outside,
    operands,
    unwrapped,
    with_number,
)
from paddle_ref.eager.tensor import Tensor, shape_of

_FINAL_ACTIVATIONS = (
    "relu",
    "relu6",
    "sigmoid",
    "swish",
    "tanh",
    "hardswish",
    "leaky_relu",
    "softmax",
)


def add(x: Any, y: Any, name: str | None = None, *, alpha: float = 1) -> Tensor:
    y = y if alpha == 1 else y * alpha
    if type(y) is not Tensor and _is_tensor_and_number(x, y):
        return _scale(x, 1, y)
    return _binary("add", x, y)


def subtract(x: Any, y: Any, name: str | None = None, *, alpha: float = 1) -> Tensor:
    y = y if alpha == 1 else y * alpha
    if _is_tensor_and_number(x, y):
        return _scale(x, 1, -y)
    if _is_tensor_and_number(y, x):
        return _scale(y, -1, x)
    return _binary("subtract", x, y)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    if _is_tensor_and_number(x, y):
        return _scale(x, y, 0)
    return _binary("multiply", x, y)


def divide(x: Any, y: Any, name: str | None = None, *, rounding_mode: str | None = None) -> Tensor:
    """True division, in which integers give floats, unless the result is to be rounded."""
    if rounding_mode is not None:
        if checks.one_of("divide", "rounding_mode", rounding_mode, ["floor", "trunc"]) == "floor":
            return floor_divide(x, y)
        x, y = operands("divide", x, y)
        whole = floor(abs(x / y)) if x.dtype.kind == "float" else floor_divide(abs(x), abs(y))
        return whole * sign(x) * sign(y)
    if is_number(x) or is_number(y):  # first to floats, where any number fits
        x, y = (as_float(each) if isinstance(each, Tensor) else each for each in (x, y))
    return apply("divide", *map(as_float, operands("divide", *unwrapped(x, y))))


def floor_divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    if isinstance(x, Tensor) and isinstance(y, Tensor) and 0 in (x.ndim, y.ndim):
        dtype = promote(x.dtype, y.dtype)  # as in Paddle, here a 0-d tensor is no mere number
        x, y = as_type(x, dtype), as_type(y, dtype)
    return _binary("floor_divide", x, y)


def remainder(x: Any, y: Any, name: str | None = None) -> Tensor:
    return _binary("remainder", x, y)


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    if isinstance(x, Tensor) and is_number(y) and not is_outside(y, x):
        exponent = checks.number("pow", "y", y)
        return apply("pow", as_type(x, with_number(x.dtype, y)), exponent=exponent)
    return _binary("elementwise_pow", x, y)


def maximum(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    return apply("maximum", *operands("maximum", x, y))


def minimum(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    return apply("minimum", *operands("minimum", x, y))


def ceil(x: Tensor, name: str | None = None) -> Tensor:
    return subtract(0, floor(neg(x)))


def neg(x: Tensor, name: str | None = None) -> Tensor:
    return scale(x, -1)


def scale(
    x: Tensor,
    scale: Any = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    shape_of("scale", x)
    factor, bias = checks.number("scale", "scale", scale), checks.number("scale", "bias", bias)
    for number in (factor, bias):  # negating is no mistake, even in uint8
        checks.storable("scale", 1 if number == -1 else number, x.dtype)
    bias = bias if bias_after_scale else bias * factor
    return activated(apply("scale", x, factor=factor, bias=bias), act)


def activated(x: Tensor, act: str | None) -> Tensor:
    """Some of Paddle's older functions take the name of an activation to end with."""
    if act is None:
        return x
    op = checks.one_of("act", "activation", act.replace("hard_", "hard"), _FINAL_ACTIVATIONS)
    if op == "softmax":
        return apply(op, x, axis=x.ndim - 1)
    return apply(op, x, slope=0.02) if op == "leaky_relu" else apply(op, x)


def _is_tensor_and_number(x: Any, number: Any) -> bool:
    """As in Paddle, a tensor and a number need only the ``scale`` kernel."""
    return isinstance(x, Tensor) and type(number) in (int, float) and not is_outside(number, x)


def _binary(op: str, x: Any, y: Any) -> Tensor:
    if type(x) is not type(y) and (is_outside(y, x) or is_outside(x, y)):
        return _without_wrapping(op, x, y)
    x, y = operands(op, x, y)
    return apply(op, x, y)


def _without_wrapping(op: str, x: Any, y: Any) -> Tensor:
    """The number does not fit the tensor's dtype, but the results may. If not, this raises."""
    tensor, number = (x, y) if isinstance(x, Tensor) else (y, x)

    def computed_in(dtype: DType) -> Tensor:
        wide = as_type(tensor, dtype)
        return apply(op, *(operands(op, wide, y) if tensor is x else operands(op, x, wide)))

    exact = computed_in(int64)
    result = as_type(exact, tensor.dtype)
    fits: Any = (as_type(result, int64) == exact) & abs(computed_in(float64)).less_than(2.0**63)
    if not fits.all():  # float64 notices where even int64 has wrapped around
        raise InvalidArgument(
            f"{op}: {number} is outside the range of {tensor.dtype.name}, and so is the result. "
            "Use astype."
        )
    return result


def _scale(x: Tensor, factor: float, bias: float) -> Tensor:
    x = as_type(x, with_number(x.dtype, factor + bias))
    return apply("scale", x, factor=factor, bias=bias)


def clip(x: Tensor, min: Any = None, max: Any = None, name: str | None = None) -> Tensor:
    shape_of("clip", x)
    low, high = (b if b is None else checks.number("clip", "a bound", b) for b in (min, max))
    if low is not None and high is not None and low > high:
        raise InvalidArgument(f"clip: min, {low}, must not be above max, {high}.")
    x = as_type(x, with_number(x.dtype, (low or 0) + (high or 0)))
    # A bound beyond the range of an integer dtype either never applies, or cannot be stored.
    low = None if low is None or (low < 0 and not holds(x.dtype, low)) else low
    high = None if high is None or (high > 0 and not holds(x.dtype, high)) else high
    low, high = (b if b is None else checks.storable("clip", b, x.dtype) for b in (low, high))
    return apply("clip", x, low=low, high=high)


def where(condition: Tensor, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    shape = shape_of("where", condition)
    if x is None and y is None:
        return nonzero(condition, as_tuple=True)
    if x is None or y is None:
        raise InvalidArgument("where: give both x and y, or neither.")
    if condition.dtype is not bool_:
        raise InvalidArgument(f"where: the condition must be bool, not {condition.dtype.name}.")
    if is_number(x) and is_number(y):
        x = to_tensor(x, place=condition.place)
    x, y = operands("where", x, y)
    checks.broadcast("where", shape, x._dense.shape, y._dense.shape)
    return apply("where", condition, x, y)


def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
) -> Tensor:
    if not shape_of("matmul", x) or not shape_of("matmul", y):
        raise InvalidArgument("matmul: a 0-d tensor is neither a vector nor a matrix.")
    x = matrix_transpose(x) if transpose_x and x.ndim > 1 else x
    y = matrix_transpose(y) if transpose_y and y.ndim > 1 else y
    left, right = x._dense.shape, y._dense.shape
    columns, rows = left[-1], right[-2:][0]
    if columns != rows:
        raise InvalidArgument(
            f"matmul: x of shape {x.shape} has {columns} columns, "
            f"but y of shape {y.shape} has {rows} rows."
        )
    if len(left) > 2 and len(right) > 2:
        checks.broadcast("matmul", left[:-2], right[:-2])
    checks.same_dtype("matmul", [x, y])
    return apply("matmul", x, y)


def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    return matmul(input, mat2)


def bmm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    batch, _, depth = checks.require_rank("bmm", "x", x, ["batch", "rows", "columns"])
    *_, width = checks.require_rank("bmm", "y", y, ["batch", "rows", "columns"])
    checks.require_shape("bmm", "y", y, (batch, depth, width))
    checks.same_dtype("bmm", [x, y])
    return apply("bmm", x, y)


def _unary(op: str, floats_only: bool) -> Callable[..., Tensor]:
    def function(x: Tensor, name: str | None = None) -> Tensor:
        shape_of(op, x)
        return apply(op, as_float(x) if floats_only else x)

    function.__name__ = function.__qualname__ = op
    return function


abs = _unary("abs", floats_only=False)
square = _unary("square", floats_only=False)
relu = _unary("relu", floats_only=False)
floor = _unary("floor", floats_only=False)
sign = _unary("sign", floats_only=False)
isfinite = _unary("isfinite", floats_only=False)
isinf = _unary("isinf", floats_only=False)
isnan = _unary("isnan", floats_only=False)
rsqrt = _unary("rsqrt", floats_only=True)
cos = _unary("cos", floats_only=True)
exp = _unary("exp", floats_only=True)
log = _unary("log", floats_only=True)
sigmoid = _unary("sigmoid", floats_only=True)
sin = _unary("sin", floats_only=True)
sqrt = _unary("sqrt", floats_only=True)
tanh = _unary("tanh", floats_only=True)
