"""The relatives of relu: each lets a part of ``x`` through, depending on ``x`` itself."""

import math
from typing import Any

import numpy as np

from paddle_ref.kernels.activation import sigmoid
from paddle_ref.kernels.define import Array, alias, gradient, kernel, overridable
from paddle_ref.kernels.errors import CHOOSING, SATURATING
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import like_first


@kernel(shape=like_first)
def relu6(x: Array) -> Array:
    return np.clip(x, 0, 6)


@gradient(relu6, error=[CHOOSING])
def relu6_grad(out: Array, out_grad: Array) -> Array:
    return out_grad * ((out > 0) & (out < 6))


@kernel(shape=like_first)
def leaky_relu(x: Array, *, slope: float) -> Array:
    return np.where(x > 0, x, x * slope)


@lowers(leaky_relu)
def _leaky_relu(op: str, x: Operand, *, negative_slope: float = 0.02) -> Any:
    return {"slope": negative_slope}


@gradient(leaky_relu)
def leaky_relu_grad(x: Array, out_grad: Array, *, slope: float) -> Array:
    return np.where(x > 0, out_grad, out_grad * slope)


@kernel(shape=like_first, error=[SATURATING])
def hardsigmoid(x: Array, *, slope: float = 0.2, offset: float = 0.5) -> Array:
    return np.clip(x * slope + offset, 0, 1)


@gradient(hardsigmoid)
def hardsigmoid_grad(out: Array, out_grad: Array, *, slope: float) -> Array:
    return out_grad * slope * ((out > 0) & (out < 1))


@kernel(shape=like_first, error=[SATURATING])
def hardswish(x: Array) -> Array:
    return x * relu6(x + 3) / 6


@gradient(hardswish)
def hardswish_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * np.where(x >= 3, 1, (x / 3 + 0.5) * (x > -3))


@kernel(shape=like_first, error=[SATURATING])
def silu(x: Array) -> Array:
    return x * sigmoid(x)


@gradient(silu)
def silu_grad(x: Array, out_grad: Array) -> Array:
    gate = sigmoid(x)
    return out_grad * gate * (1 + x * (1 - gate))


alias("swish", "silu")


@kernel(shape=like_first, error=[SATURATING])
def gelu(x: Array, *, approximate: bool = False) -> Array:
    """``x`` times the chance that a standard normal value is below it."""
    return x * _normal_below(x, approximate)


@gradient(gelu)
def gelu_grad(x: Array, out_grad: Array, *, approximate: bool) -> Array:
    below = _normal_below(x, approximate)
    if approximate:
        density = 2 * below * (1 - below) * math.sqrt(2 / math.pi) * (1 + 3 * 0.044715 * x * x)
    else:
        density = np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return out_grad * (below + x * density)


def _normal_below(x: Array, approximate: bool) -> Array:
    if approximate:
        return (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))) / 2
    return _erfc(x / -math.sqrt(2)) / 2


@overridable
def _erfc(x: Array) -> Array:
    """NumPy has no error function."""
    return np.fromiter(map(math.erfc, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)
