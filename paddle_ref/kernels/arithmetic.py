"""Element-wise arithmetic. Two inputs are broadcast against each other."""

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, FLOATS, NUMBERS, int32, int64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel, own_gradient, unbroadcast

Pair = tuple[Array, Array]


@kernel(ALL_DTYPES)
def add(x: Array, y: Array) -> Array:
    return x + y


@gradient(add)
def add_grad(out_grad: Array, *, x_shape: Shape, y_shape: Shape) -> Pair:
    return unbroadcast(out_grad, x_shape), unbroadcast(out_grad, y_shape)


@kernel(NUMBERS)
def subtract(x: Array, y: Array) -> Array:
    return x - y


@gradient(subtract)
def subtract_grad(out_grad: Array, *, x_shape: Shape, y_shape: Shape) -> Pair:
    return unbroadcast(out_grad, x_shape), -unbroadcast(out_grad, y_shape)


@kernel(ALL_DTYPES)
def multiply(x: Array, y: Array) -> Array:
    return x * y


@gradient(multiply)
def multiply_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return unbroadcast(out_grad * y, x.shape), unbroadcast(out_grad * x, y.shape)


@kernel([*FLOATS, int32, int64])
def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind == "i":  # only Paddle 2's programs ask for this, and it rounds towards zero
        _refuse_integer_zero("divide", y)
        return (x - np.fmod(x, y)) // y
    return x / y


@gradient(divide)
def divide_grad(y: Array, out: Array, out_grad: Array, *, x_shape: Shape) -> Pair:
    return unbroadcast(out_grad / y, x_shape), unbroadcast(-out_grad * out / y, y.shape)


@kernel(NUMBERS)
def floor_divide(x: Array, y: Array) -> Array:
    _refuse_integer_zero("floor_divide", y)
    return x // y


@kernel(NUMBERS)
def remainder(x: Array, y: Array) -> Array:
    _refuse_integer_zero("remainder", y)
    return x % y


@gradient(remainder)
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


@gradient(elementwise_pow)
def elementwise_pow_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    x_slope = np.where(y == 0, 0, y * x ** (y - 1))
    y_slope = np.where((x == 0) & (y >= 0), 0, np.log(x) * x**y)
    return unbroadcast(out_grad * x_slope, x.shape), unbroadcast(out_grad * y_slope, y.shape)


@kernel(NUMBERS)
def pow_(x: Array, *, exponent: float) -> Array:
    return elementwise_pow(x, np.asarray(exponent).astype(x.dtype))


@gradient(pow_)
def pow_grad(x: Array, out_grad: Array, *, exponent: float) -> Array:
    return out_grad * exponent * x ** (exponent - 1) if exponent else np.zeros_like(x)


@kernel(NUMBERS)
def maximum(x: Array, y: Array) -> Array:
    return np.maximum(x, y)


@gradient(maximum)
def maximum_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return _share(out_grad, x, y, x_wins=x > y)


@kernel(NUMBERS)
def minimum(x: Array, y: Array) -> Array:
    return np.minimum(x, y)


@gradient(minimum)
def minimum_grad(x: Array, y: Array, out_grad: Array) -> Pair:
    return _share(out_grad, x, y, x_wins=x < y)


def _share(out_grad: Array, x: Array, y: Array, x_wins: Array) -> Pair:
    """The winner takes the gradient; in a tie each takes half."""
    to_x = np.where(x == y, out_grad / 2, out_grad * x_wins)
    return unbroadcast(to_x, x.shape), unbroadcast(out_grad - to_x, y.shape)


@kernel(NUMBERS)
def scale(x: Array, *, factor: float, bias: float) -> Array:
    """Arithmetic with a Python number comes here: ``x + 2`` is ``x * 1 + 2``."""
    return x * np.asarray(factor).astype(x.dtype) + np.asarray(bias).astype(x.dtype)


own_gradient("scale", lambda known: {"factor": known["factor"], "bias": 0})


@kernel(NUMBERS)
def clip(x: Array, *, low: float | None, high: float | None) -> Array:
    return np.clip(x, low, high)


@gradient(clip)
def clip_grad(x: Array, out_grad: Array, *, low: float | None, high: float | None) -> Array:
    return np.where(np.clip(x, low, high) == x, out_grad, 0)


@kernel(ALL_DTYPES, as_is=("condition",), only_moves=True)
def where(condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


@gradient(where)
def where_grad(condition: Array, out_grad: Array, *, x_shape: Shape, y_shape: Shape) -> Pair:
    x_grad, y_grad = np.where(condition, out_grad, 0), np.where(condition, 0, out_grad)
    return unbroadcast(x_grad, x_shape), unbroadcast(y_grad, y_shape)
