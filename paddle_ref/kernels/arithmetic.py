"""Element-wise arithmetic. Two inputs are broadcast against each other."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, FLOATS, NUMBERS, holds, int32, int64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, gradient_is, kernel, unbroadcast
from paddle_ref.kernels.errors import CHOOSING, SUMS
from paddle_ref.kernels.lowering import Call, Operand, lowers
from paddle_ref.kernels.shapes import broadcast, like_first

Pair = tuple[Array, Array]


@kernel(ALL_DTYPES)
def add(x: Array, y: Array) -> Array:
    return x + y


@gradient(add, error=[SUMS])
def add_grad(out_grad: Array, *, x_shape: Shape, y_shape: Shape) -> Pair:
    return unbroadcast(out_grad, x_shape), unbroadcast(out_grad, y_shape)


@kernel(NUMBERS)
def subtract(x: Array, y: Array) -> Array:
    return x - y


@gradient(subtract, error=[SUMS])
def subtract_grad(out_grad: Array, *, x_shape: Shape, y_shape: Shape) -> Pair:
    return unbroadcast(out_grad, x_shape), -unbroadcast(out_grad, y_shape)


@kernel(ALL_DTYPES)
def multiply(x: Array, y: Array) -> Array:
    return x * y


@gradient(multiply, error=[SUMS])
def multiply_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return unbroadcast(out_grad * y, x.shape), unbroadcast(out_grad * x, y.shape)


@kernel([*FLOATS, int32, int64])
def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind == "i":  # only Paddle 2's programs ask for this, and it rounds towards zero
        return trunc_divide(x, y)
    return x / y


@gradient(divide, error=[SUMS])
def divide_grad(y: Array, out: Array, out_grad: Array, *, x_shape: Shape) -> Pair:
    return unbroadcast(out_grad / y, x_shape), unbroadcast(-out_grad * out / y, y.shape)


@kernel(NUMBERS)
def trunc_divide(x: Array, y: Array) -> Array:
    _refuse_integer_zero("divide", y)
    return np.trunc(x / y) if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


@kernel(NUMBERS)
def floor_divide(x: Array, y: Array) -> Array:
    _refuse_integer_zero("floor_divide", y)
    return x // y


@kernel(NUMBERS)
def remainder(x: Array, y: Array) -> Array:
    _refuse_integer_zero("remainder", y)
    return x % y


@gradient(remainder, error=[SUMS])
def remainder_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return unbroadcast(out_grad, x.shape), unbroadcast(-out_grad * (x // y), y.shape)


def _refuse_integer_zero(op: str, y: Array) -> None:
    if y.dtype.kind != "f" and not y.all():
        raise InvalidArgument(f"{op}: integer division by zero.")


@kernel(NUMBERS)
def elementwise_pow(x: Array, y: Array) -> Array:
    if y.dtype.kind != "f" and (y < 0).any():
        raise InvalidArgument("pow: an integer has no negative powers. Cast it to a float first.")
    return x**y


@gradient(elementwise_pow, error=[SUMS])
def elementwise_pow_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    x_slope = np.where(y == 0, 0, y * x ** (y - 1))
    y_slope = np.where((x == 0) & (y >= 0), 0, np.log(x) * x**y)
    return unbroadcast(out_grad * x_slope, x.shape), unbroadcast(out_grad * y_slope, y.shape)


@kernel(NUMBERS, shape=like_first)
def pow_(x: Array, *, exponent: float) -> Array:
    return elementwise_pow(x, np.asarray(exponent).astype(x.dtype))


@lowers(pow_)
def _pow(op: str, x: Operand, *, y: float) -> Any:
    return {"exponent": int(y) if x.dtype.kind == "int" else y}


@gradient(pow_)
def pow_grad(x: Array, out_grad: Array, *, exponent: float) -> Array:
    return out_grad * exponent * x ** (exponent - 1) if exponent else np.zeros_like(x)


@kernel(NUMBERS, error=[CHOOSING])
def maximum(x: Array, y: Array) -> Array:
    return np.maximum(x, y)


@gradient(maximum, error=[SUMS])
def maximum_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return _share(out_grad, x, y, x_wins=x > y)


@kernel(NUMBERS, error=[CHOOSING])
def minimum(x: Array, y: Array) -> Array:
    return np.minimum(x, y)


@gradient(minimum, error=[SUMS])
def minimum_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return _share(out_grad, x, y, x_wins=x < y)


def _share(out_grad: Array, x: Array, y: Array, x_wins: Array) -> Pair:
    """The selected operand gets the gradient. In a tie, each operand gets half."""
    to_x = np.where(x == y, out_grad / 2, out_grad * x_wins)
    return unbroadcast(to_x, x.shape), unbroadcast(out_grad - to_x, y.shape)


@kernel(NUMBERS, error=[CHOOSING])
def fmax(x: Array, y: Array) -> Array:
    """Unlike ``maximum``, it returns the other operand if one is NaN."""
    return np.fmax(x, y)


@gradient(fmax, error=[SUMS])
def fmax_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    to_x = out_grad * ((x >= y) | np.isnan(y))
    return unbroadcast(to_x, x.shape), unbroadcast(out_grad - to_x, y.shape)


@kernel(NUMBERS, error=[CHOOSING])
def fmin(x: Array, y: Array) -> Array:
    """Unlike ``minimum``, it returns the other operand if one is NaN."""
    return np.fmin(x, y)


@gradient(fmin, error=[SUMS])
def fmin_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    to_x = out_grad * ((x <= y) | np.isnan(y))
    return unbroadcast(to_x, x.shape), unbroadcast(out_grad - to_x, y.shape)


@kernel(NUMBERS, shape=like_first)
def scale(x: Array, *, factor: float, bias: float) -> Array:
    """Arithmetic with a Python number comes here: ``x + 2`` is ``x * 1 + 2``."""
    return x * np.asarray(factor).astype(x.dtype) + np.asarray(bias).astype(x.dtype)


@lowers(scale)
def _scale(
    op: str, x: Operand, *, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True
) -> Any:
    if x.dtype.kind == "int" and not scale % 1 and not bias % 1:
        scale, bias = int(scale), int(bias)  # large integers would not survive a float
    return {"factor": scale, "bias": bias if bias_after_scale else bias * scale}


gradient_is(scale, "scale", lambda known: {"scale": known["factor"]})


@kernel(NUMBERS, shape=like_first)
def increment(x: Array, *, value: float = 1.0) -> Array:
    return x + np.asarray(value).astype(x.dtype)


@kernel(shape=like_first)
def div_scale(x: Array, *, scale: float) -> Array:
    """Dividing by a Python number comes here."""
    return x / np.asarray(scale).astype(x.dtype)


gradient_is(div_scale, "div_scale", lambda known: {"scale": known["scale"]})


@kernel(NUMBERS, shape=like_first, error=[SUMS])
def add_n(*xs: Array) -> Array:
    return sum(xs[1:], xs[0].copy())


@lowers(add_n)
def _add_n(op: str, first: Operand, *others: Operand) -> Any:
    for other in others:
        checks.require_shape(op, "each input", other, first.shape)
    return {}


gradient_is(add_n, "scale", lambda known: {"scale": 1})


@kernel(NUMBERS, shape=like_first)
def clip(x: Array, *, low: float | None, high: float | None) -> Array:
    return np.clip(x, low, high)


@lowers(clip)
def _clip(op: str, x: Operand, *, min: float, max: float) -> Any:
    if min > max:
        raise InvalidArgument(f"{op}: min, {min}, must not be above max, {max}.")
    if x.dtype.kind != "int":
        return {"low": min, "high": max}
    # A bound beyond the range of an integer dtype either never applies, or cannot be stored.
    low = None if min < 0 and not holds(x.dtype, min) else int(checks.storable(op, min, x.dtype))
    high = None if max > 0 and not holds(x.dtype, max) else int(checks.storable(op, max, x.dtype))
    return {"low": low, "high": high}


@gradient(clip, error=[CHOOSING])
def clip_grad(x: Array, out_grad: Array, *, low: float | None, high: float | None) -> Array:
    return np.where(np.clip(x, low, high) == x, out_grad, 0)


@kernel(ALL_DTYPES, as_is=("condition",), only_moves=True)
def where(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


@lowers(where, shape=broadcast)
def _where(op: str, condition: Operand, x: Operand, y: Operand) -> Any:
    checks.require_mask(op, "the condition", condition)
    checks.broadcast(op, condition.shape, x.shape, y.shape)
    return {}


@gradient(where, error=[SUMS])
def where_grad(condition: Array, out_grad: Array, *, x_shape: Shape, y_shape: Shape) -> Pair:
    x_grad, y_grad = np.where(condition, out_grad, 0), np.where(condition, 0, out_grad)
    return unbroadcast(x_grad, x_shape), unbroadcast(y_grad, y_shape)


@lowers(add, subtract, multiply, divide, trunc_divide, floor_divide, remainder, shape=broadcast)
@lowers(elementwise_pow, maximum, minimum, fmax, fmin, shape=broadcast)
def element_by_element(op: str, x: Operand, y: Operand, *, axis: int = -1) -> Any:
    """Only Paddle 2 gives ``axis``: the axis of the longer shape at which the shorter one
    starts.
    """
    if axis == -1 or x.ndim == y.ndim:
        checks.broadcast(op, x.shape, y.shape)
        return {}
    short, long = sorted((x, y), key=lambda each: each.ndim)
    if not 0 <= axis <= long.ndim - short.ndim:
        raise InvalidArgument(
            f"{op}: {list(short.shape)} does not fit {list(long.shape)} at axis {axis}."
        )
    aligned = Call("unsqueeze", short, axis=[-1] * (long.ndim - short.ndim - axis))
    return Call(op, x, aligned) if x is long else Call(op, aligned, y)
