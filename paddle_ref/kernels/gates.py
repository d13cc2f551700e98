"""The relatives of relu: each lets a part of ``x`` through, depending on ``x`` itself."""

import math
from typing import Any, Literal

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.activation import sigmoid
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, unbroadcast
from paddle_ref.kernels.error_function import erfc
from paddle_ref.kernels.errors import CHOOSING, SATURATING, SUMS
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
    return erfc(x / -math.sqrt(2)) / 2


@kernel(shape=like_first, error=[SATURATING])
def elu(x: Array, *, alpha: float = 1.0) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x))


@gradient(elu)
def elu_grad(x: Array, out_grad: Array, *, alpha: float) -> Array:
    return out_grad * np.where(x > 0, 1, alpha * np.exp(np.minimum(x, 0)))


@kernel(shape=like_first, error=[SATURATING])
def selu(x: Array, *, scale: float, alpha: float) -> Array:
    return scale * elu(x, alpha=alpha)


@gradient(selu)
def selu_grad(x: Array, out_grad: Array, *, scale: float, alpha: float) -> Array:
    return scale * elu_grad(x, out_grad, alpha=alpha)


@kernel(shape=like_first, error=[SATURATING])
def softplus(x: Array, *, beta: float = 1.0, threshold: float = 20.0) -> Array:
    """A smooth relu. Above the threshold it is ``x`` itself, so that exp cannot overflow."""
    return np.where(
        x * beta > threshold, x, np.log1p(np.exp(np.minimum(x * beta, threshold))) / beta
    )


@gradient(softplus)
def softplus_grad(x: Array, out_grad: Array, *, beta: float, threshold: float) -> Array:
    return out_grad * np.where(x * beta > threshold, 1, sigmoid(x * beta))


@kernel(shape=like_first, error=[SATURATING])
def mish(x: Array, *, lambda_: float = 20.0) -> Array:
    return x * np.tanh(softplus(x, threshold=lambda_))


@gradient(mish)
def mish_grad(x: Array, out_grad: Array, *, lambda_: float) -> Array:
    gate = np.tanh(softplus(x, threshold=lambda_))
    return out_grad * (gate + x * (1 - gate * gate) * sigmoid(x))


@kernel(shape=like_first)
def prelu(x: Array, alpha: Array, *, slopes: Shape) -> Array:
    """A leaky relu whose slopes are trained. ``slopes`` is the shape that suits ``x``."""
    return np.where(x > 0, x, x * alpha.reshape(slopes))


@lowers(prelu)
def _prelu(
    op: str,
    x: Operand,
    alpha: Operand,
    *,
    data_format: str = "NCHW",
    mode: Literal["all", "channel"] = "all",
) -> Any:
    axis = 1 if data_format.startswith("NC") else x.ndim - 1
    channels = x.shape[axis] if mode == "channel" and x.ndim > 1 else 1
    if alpha.size != channels:
        raise InvalidArgument(f"{op}: {alpha.size} slopes do not suit the shape {list(x.shape)}.")
    return {"slopes": (channels, *[1] * (x.ndim - axis - 1)) if channels != 1 else ()}


@gradient(prelu, error=[SUMS])
def prelu_grad(x: Array, alpha: Array, out_grad: Array, *, slopes: Shape) -> tuple[Array, Array]:
    alpha_grad = unbroadcast(np.where(x > 0, 0, out_grad * x), slopes).reshape(alpha.shape)
    return np.where(x > 0, out_grad, out_grad * alpha.reshape(slopes)), alpha_grad
