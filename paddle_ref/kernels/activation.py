"""Functions of one tensor."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import FLOATS, NUMBERS, int32, int64
from paddle_ref.kernels.define import Array, gradient, gradient_is, kernel
from paddle_ref.kernels.errors import CHOOSING, SATURATING, SUMS
from paddle_ref.kernels.lowering import Call, Operand, lowers
from paddle_ref.kernels.shapes import like_first


@kernel(shape=like_first, error=[SATURATING])
def tanh(x: Array) -> Array:
    return np.tanh(x)


@gradient(tanh)
def tanh_grad(out: Array, out_grad: Array) -> Array:
    """The derivative is ``1 - out**2``, so backward saves the output and does not need ``x``."""
    return out_grad * (1 - out * out)


@kernel(shape=like_first, error=[SATURATING])
def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


@gradient(sigmoid)
def sigmoid_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * out * (1 - out)


@kernel(shape=like_first)
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@gradient(relu)
def relu_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * (out > 0)


@kernel([*FLOATS, int32, int64], shape=like_first)
def exp(x: Array) -> Array:
    return np.exp(_as_floats(x))


@gradient(exp)
def exp_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * out


@kernel([*FLOATS, int32, int64], shape=like_first, error=[SATURATING])
def log(x: Array) -> Array:
    return np.log(_as_floats(x))


def _as_floats(x: Array) -> Array:
    return x.astype(np.float32) if x.dtype.kind == "i" else x


@gradient(log)
def log_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / x


@kernel([*FLOATS, int32, int64], shape=like_first, error=[SATURATING])
def log2(x: Array) -> Array:
    return np.log2(_as_floats(x))


@gradient(log2)
def log2_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / (x * math.log(2))


@kernel([*FLOATS, int32, int64], shape=like_first, error=[SATURATING])
def log10(x: Array) -> Array:
    return np.log10(_as_floats(x))


@gradient(log10)
def log10_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / (x * math.log(10))


@kernel([*FLOATS, int32, int64], shape=like_first, error=[SATURATING])
def log1p(x: Array) -> Array:
    return np.log1p(_as_floats(x))


@gradient(log1p)
def log1p_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / (1 + x)


@kernel(shape=like_first)
def sqrt(x: Array) -> Array:
    return np.sqrt(x)


@gradient(sqrt)
def sqrt_grad(out: Array, out_grad: Array) -> Array:
    return out_grad / (2 * out)


@kernel(shape=like_first)
def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)


@gradient(rsqrt)
def rsqrt_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * -0.5 * out**3


@kernel(NUMBERS, shape=like_first, error=[CHOOSING])
def floor(x: Array) -> Array:
    return np.floor(x).astype(x.dtype)


@gradient(floor)
def floor_grad(out_grad: Array) -> Array:
    return np.zeros_like(out_grad)


@kernel(NUMBERS, shape=like_first, error=[CHOOSING])
def ceil(x: Array) -> Array:
    return np.ceil(x).astype(x.dtype)


@gradient(ceil)
def ceil_grad(out_grad: Array) -> Array:
    return np.zeros_like(out_grad)


@kernel(shape=like_first)
def reciprocal(x: Array) -> Array:
    return 1 / x


@gradient(reciprocal)
def reciprocal_grad(out: Array, out_grad: Array) -> Array:
    return -out_grad * out * out


@kernel(NUMBERS, shape=like_first, error=[CHOOSING])
def sign(x: Array) -> Array:
    return np.sign(x)


gradient_is(sign, "scale", lambda known: {"scale": 0})


@kernel(NUMBERS, shape=like_first)
def square(x: Array) -> Array:
    return x * x


@gradient(square)
def square_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * 2 * x


@kernel(NUMBERS, shape=like_first)
def abs_(x: Array) -> Array:
    return np.abs(x)


@gradient(abs_)
def abs_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * np.sign(x)


@kernel(NUMBERS, shape=like_first, error=[CHOOSING])
def round_(x: Array, *, decimals: int = 0) -> Array:
    """Ties are rounded to the even digit. As in Paddle, integers never change."""
    return np.round(x, decimals) if x.dtype.kind == "f" else x.copy()


@gradient(round_)
def round_grad(out_grad: Array) -> Array:
    return np.zeros_like(out_grad)


@kernel(shape=like_first, error=[SATURATING])
def log_softmax(x: Array, *, axis: int) -> Array:
    # Shifting changes nothing, except that exp can no longer overflow.
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


@gradient(log_softmax, error=[SUMS])
def log_softmax_grad(out: Array, out_grad: Array, *, axis: int) -> Array:
    return out_grad - np.exp(out) * out_grad.sum(axis, keepdims=True)


@kernel(shape=like_first, error=[SUMS])
def softmax(x: Array, *, axis: int) -> Array:
    return np.exp(log_softmax(x, axis=axis))


@gradient(softmax)
def softmax_grad(out: Array, out_grad: Array, *, axis: int) -> Array:
    return out * (out_grad - (out * out_grad).sum(axis, keepdims=True))


@lowers(softmax, log_softmax)
def _along_axis(op: str, x: Operand, *, axis: int = -1) -> Any:
    axis = checks.axis_of(op, axis, x.ndim)
    return (
        {"axis": axis}
        if x.ndim
        else Call("squeeze", Call(op, Call("flatten", x, start_axis=0, stop_axis=0)))
    )
