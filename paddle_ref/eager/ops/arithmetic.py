"""Element-wise arithmetic, and the matrix product."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import HALVES, DType, float32, float64, int32, int64, promote
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager.apply import apply, overwrite
from paddle_ref.eager.ops.creation import as_type, to_tensor
from paddle_ref.eager.ops.rearranging import broadcast_together
from paddle_ref.eager.ops.selecting import nonzero
from paddle_ref.eager.promotion import (
    as_float,
    is_number,
    is_outside,
    operands,
    unwrapped,
    with_number,
)
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor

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
    """``x + alpha * y`` for each element, with broadcasting."""
    y = y if alpha == 1 else y * alpha
    if type(y) is not Tensor and _is_tensor_and_number(x, y):
        return _scale(x, 1, y)
    return _binary("add", x, y)


def subtract(x: Any, y: Any, name: str | None = None, *, alpha: float = 1) -> Tensor:
    """``x - alpha * y`` for each element, with broadcasting."""
    y = y if alpha == 1 else y * alpha
    if _is_tensor_and_number(x, y):
        return _scale(x, 1, -y)
    if _is_tensor_and_number(y, x):
        return _scale(y, -1, x)
    return _binary("subtract", x, y)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x * y`` for each element, with broadcasting."""
    if _is_tensor_and_number(x, y):
        return _scale(x, y, 0)
    return _binary("multiply", x, y)


def divide(x: Any, y: Any, name: str | None = None, *, rounding_mode: str | None = None) -> Tensor:
    """True division, in which integers give floats, unless the result is to be rounded."""
    if rounding_mode is not None:
        if checks.one_of("divide", "rounding_mode", rounding_mode, ["floor", "trunc"]) == "floor":
            return floor_divide(x, y)
        return _binary("trunc_divide", x, y)
    if isinstance(x, Tensor) and _is_scalar(y):
        return apply("div_scale", as_float(x), scale=y)
    if is_number(x) or is_number(y):  # convert to floats first, so that any number fits
        x, y = (as_float(each) if isinstance(each, Tensor) else each for each in (x, y))
    return apply("divide", *map(as_float, operands("divide", *unwrapped(x, y))))


def floor_divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x // y`` for each element: the quotient, rounded towards minus infinity."""
    if isinstance(x, Tensor) and isinstance(y, Tensor) and 0 in (x.ndim, y.ndim):
        dtype = promote(x.dtype, y.dtype)  # as in Paddle, here a 0-d tensor's dtype counts too
        x, y = as_type(x, dtype), as_type(y, dtype)
    return _binary("floor_divide", x, y)


def remainder(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x % y`` for each element. As in Python, the result has the sign of ``y``."""
    return _binary("remainder", x, y)


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x ** y`` for each element, with broadcasting."""
    if isinstance(x, Tensor) and is_number(y) and not is_outside(y, x):
        return apply("pow", as_type(x, with_number(x.dtype, y)), y=y)
    return _binary("elementwise_pow", x, y)


def maximum(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The larger of ``x`` and ``y`` for each element, with broadcasting."""
    return apply("maximum", *operands("maximum", x, y))


def minimum(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The smaller of ``x`` and ``y`` for each element, with broadcasting."""
    return apply("minimum", *operands("minimum", x, y))


def neg(x: Tensor, name: str | None = None) -> Tensor:
    """``-x`` for each element."""
    return scale(x, -1)


def increment(x: Tensor, value: float = 1.0, name: str | None = None) -> Tensor:
    """Add to a counter in place."""
    return overwrite("increment", x, apply("increment", x, value=value))


def scale(
    x: Tensor,
    scale: Any = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """``x * scale + bias``, or ``(x + bias) * scale`` if ``bias_after_scale`` is false."""
    for number in filter(is_number, (scale, bias)):  # -1 is allowed even in uint8, to negate
        checks.storable("scale", 1 if number == -1 else number, checks.tensor("scale", x).dtype)
    out = apply("scale", x, scale=scale, bias=bias, bias_after_scale=bias_after_scale)
    return activated(out, act)


def activated(x: Tensor, act: str | None) -> Tensor:
    """Apply the activation named ``act``, which some of Paddle's older functions accept."""
    if act is None:
        return x
    op = checks.one_of("act", "activation", act.replace("hard_", "hard"), _FINAL_ACTIVATIONS)
    return apply(op, x)


def _is_scalar(value: Any) -> bool:
    """Whether Paddle passes this number to a kernel as an attribute. Others become tensors."""
    return type(value) in (int, float, np.int64, np.float64)


def _is_tensor_and_number(x: Any, number: Any) -> bool:
    """As in Paddle, a tensor and a number need only the ``scale`` kernel."""
    return isinstance(x, Tensor) and _is_scalar(number) and not is_outside(number, x)


def _binary(op: str, x: Any, y: Any) -> Tensor:
    if type(x) is not type(y) and (is_outside(y, x) or is_outside(x, y)):
        return _without_wrapping(op, x, y)
    if not (type(x) is type(y) is Tensor and x._dense.dtype is y._dense.dtype):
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
    return apply("scale", x, scale=factor, bias=bias)


def clip(x: Tensor, min: Any = None, max: Any = None, name: str | None = None) -> Tensor:
    """Limit each element to the range from ``min`` to ``max``. Either bound may be left out."""
    for bound in (min, max):
        is_float = isinstance(bound, Tensor | np.ndarray) and "float" in bound.dtype.name
        if bound is not None:
            x = as_type(x, with_number(checks.tensor("clip", x).dtype, 0.0 if is_float else bound))
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    return apply("clip", x, min=low, max=high)


def where(condition: Tensor, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """Take each element from ``x`` where ``condition`` is true, and from ``y`` elsewhere. Without
    ``x`` and ``y``, return the indices of the true elements, one tensor for each axis.
    """
    checks.tensor("where", condition)
    if x is None and y is None:
        return nonzero(condition, as_tuple=True)
    if x is None or y is None:
        raise InvalidArgument("where: give both x and y, or neither.")
    checks.require_mask("where", "the condition", condition)
    if is_number(x) and is_number(y):
        x = to_tensor(x, place=condition.place)
    dtypes = {float32 if type(each) is float else getattr(each, "dtype", None) for each in (x, y)}
    if float32 in dtypes and dtypes & {*HALVES}:  # here even a Python float promotes to float32
        x, y = (each.astype(float32) if isinstance(each, Tensor) else each for each in (x, y))
    with inner_steps():
        x, y = operands("where", x, y)
    return apply("where", *broadcast_together("where", condition, x, y))


def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix product over the last two axes. Any axes before them are broadcast."""
    if transpose_x or transpose_y:
        return apply("matmul", x, y, transpose_x=transpose_x, transpose_y=transpose_y)
    return apply("matmul", x, y)


def mm(input: Tensor, mat2: Tensor, name: str | None = None) -> Tensor:
    """The matrix product ``input @ mat2``."""
    return matmul(input, mat2)


def bmm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """One matrix product for each sample: ``[batch, m, k]`` times ``[batch, k, n]``."""
    return apply("bmm", x, y)


def dot(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """The sum of the products of two vectors, or of each pair of rows."""
    return apply("dot", *operands("dot", checks.tensor("dot", x), checks.tensor("dot", y)))


def exp(x: Tensor, name: str | None = None) -> Tensor:
    """``e ** x`` for each element."""
    return of_any_number("exp", x)


def log(x: Tensor, name: str | None = None) -> Tensor:
    """The natural logarithm of each element."""
    return of_any_number("log", x)


def of_any_number(op: str, x: Tensor) -> Tensor:
    """These kernels take wide integers as they are, and give float32."""
    is_taken = checks.tensor(op, x).dtype in (int32, int64) and dtype_or_default(None) is float32
    return apply(op, x if is_taken else as_float(x))


def _unary(op: str, result: str, floats_only: bool = False) -> Callable[..., Tensor]:
    def function(x: Tensor, name: str | None = None) -> Tensor:
        return apply(op, as_float(checks.tensor(op, x)) if floats_only else x)

    function.__name__ = function.__qualname__ = op
    function.__doc__ = f"For each element, {result}."
    return function


abs = _unary("abs", "its absolute value")
square = _unary("square", "its square")
relu = _unary("relu", "the element if it is positive, and otherwise 0")
floor = _unary("floor", "the largest whole number that is not above it")
ceil = _unary("ceil", "the smallest whole number that is not below it")
sign = _unary("sign", "-1 if it is negative, 1 if it is positive, and otherwise 0")
isfinite = _unary("isfinite", "whether it is neither infinite nor NaN")
isinf = _unary("isinf", "whether it is infinite")
isnan = _unary("isnan", "whether it is NaN")
rsqrt = _unary("rsqrt", "``1 / sqrt(x)``", floats_only=True)
cos = _unary("cos", "its cosine", floats_only=True)
sigmoid = _unary("sigmoid", "``1 / (1 + exp(-x))``", floats_only=True)
sin = _unary("sin", "its sine", floats_only=True)
erf = _unary("erf", "the error function", floats_only=True)
sqrt = _unary("sqrt", "its square root", floats_only=True)
tanh = _unary("tanh", "its hyperbolic tangent", floats_only=True)
reciprocal = _unary("reciprocal", "``1 / x``", floats_only=True)
