"""Functions of one tensor."""

import numpy as np

from paddle_ref.core.dtype import NUMBERS
from paddle_ref.kernels.define import GRADIENTS, Array, gradient, kernel


@kernel()
def tanh(x: Array) -> Array:
    return np.tanh(x)


@gradient(tanh)
def tanh_grad(out: Array, out_grad: Array) -> Array:
    """The slope is ``1 - out**2``, so backward keeps the output and lets ``x`` go."""
    return out_grad * (1 - out * out)


@kernel()
def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


@gradient(sigmoid)
def sigmoid_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * out * (1 - out)


@kernel()
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@gradient(relu)
def relu_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * (out > 0)


@kernel()
def exp(x: Array) -> Array:
    return np.exp(x)


@gradient(exp)
def exp_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * out


@kernel()
def log(x: Array) -> Array:
    return np.log(x)


@gradient(log)
def log_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / x


@kernel()
def sqrt(x: Array) -> Array:
    return np.sqrt(x)


@gradient(sqrt)
def sqrt_grad(out: Array, out_grad: Array) -> Array:
    return out_grad / (2 * out)


@kernel()
def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)


@gradient(rsqrt)
def rsqrt_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * -0.5 * out**3


@kernel(NUMBERS)
def floor(x: Array) -> Array:
    return np.floor(x).astype(x.dtype)


@gradient(floor)
def floor_grad(out_grad: Array) -> Array:
    return np.zeros_like(out_grad)


@kernel(NUMBERS)
def sign(x: Array) -> Array:
    return np.sign(x)


GRADIENTS["sign"] = GRADIENTS["floor"]  # both are flat wherever they have a slope


@kernel(NUMBERS)
def square(x: Array) -> Array:
    return x * x


@gradient(square)
def square_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * 2 * x


@kernel(NUMBERS)
def abs_(x: Array) -> Array:
    return np.abs(x)


@gradient(abs_)
def abs_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * np.sign(x)


@kernel()
def sin(x: Array) -> Array:
    return np.sin(x)


@gradient(sin)
def sin_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * np.cos(x)


@kernel()
def cos(x: Array) -> Array:
    return np.cos(x)


@gradient(cos)
def cos_grad(x: Array, out_grad: Array) -> Array:
    return -out_grad * np.sin(x)


@kernel()
def log_softmax(x: Array, *, axis: int) -> Array:
    # Shifting changes nothing, except that exp can no longer overflow.
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


@gradient(log_softmax)
def log_softmax_grad(out: Array, out_grad: Array, *, axis: int) -> Array:
    return out_grad - np.exp(out) * out_grad.sum(axis, keepdims=True)


@kernel()
def softmax(x: Array, *, axis: int) -> Array:
    return np.exp(log_softmax(x, axis=axis))


@gradient(softmax)
def softmax_grad(out: Array, out_grad: Array, *, axis: int) -> Array:
    return out * (out_grad - (out * out_grad).sum(axis, keepdims=True))
