"""Activations."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply, overwrite
from paddle_ref.eager.ops.creation import cast
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.functional.normalization import FORMATS


def softmax(x: Tensor, axis: int = -1, dtype: Any = None, name: str | None = None) -> Tensor:
    """``exp(x) / sum(exp(x))`` along ``axis``: it turns scores into probabilities."""
    return apply("softmax", x if dtype is None else cast(x, dtype), axis=axis)


def log_softmax(x: Tensor, axis: int = -1, dtype: Any = None, name: str | None = None) -> Tensor:
    """The logarithm of ``softmax`` along ``axis``, computed in a numerically stable way."""
    x = x if dtype is None else checks.tensor("log_softmax", x).astype(dtype)
    return apply("log_softmax", x, axis=axis)


def relu6(x: Tensor, name: str | None = None) -> Tensor:
    """``min(max(x, 0), 6)`` for each element."""
    return apply("relu6", x)


def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    """``x`` where it is positive, and ``negative_slope * x`` elsewhere."""
    return apply("leaky_relu", x, negative_slope=negative_slope)


def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    """``x`` times the standard normal distribution function at ``x``, for each element. With
    ``approximate``, a formula based on ``tanh`` is used instead.
    """
    if isinstance(approximate, str):
        approximate = checks.one_of("gelu", "approximate", approximate, ["none", "tanh"]) == "tanh"
    return apply("gelu", x, approximate=approximate)


def hardswish(x: Tensor, name: str | None = None) -> Tensor:
    """``x * relu6(x + 3) / 6`` for each element: a cheap approximation of ``swish``."""
    return apply("hardswish", x)


def hardsigmoid(
    x: Tensor, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None
) -> Tensor:
    """``slope * x + offset``, clipped to the range from 0 to 1, for each element."""
    return apply("hardsigmoid", x, slope=slope, offset=offset)


def swish(x: Tensor, name: str | None = None) -> Tensor:
    """``x * sigmoid(x)`` for each element."""
    return apply("swish", x)


def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    """``x * sigmoid(x)`` for each element, the same as ``swish``."""
    return overwrite("silu", x, apply("silu", x)) if inplace else apply("silu", x)


def elu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    """``x`` where it is positive, and ``alpha * (exp(x) - 1)`` elsewhere."""
    return apply("elu", x, alpha=alpha)


def selu(
    x: Tensor,
    scale: float = 1.0507009873554805,
    alpha: float = 1.6732632423543772,
    name: str | None = None,
) -> Tensor:
    """``scale * elu(x, alpha)``. With the defaults, it keeps the mean 0 and the variance 1."""
    if scale <= 1 or alpha < 0:
        raise InvalidArgument("selu: scale must be above 1, and alpha must not be negative.")
    return apply("selu", x, scale=scale, alpha=alpha)


def softplus(x: Tensor, beta: float = 1, threshold: float = 20, name: str | None = None) -> Tensor:
    """``log(1 + exp(beta * x)) / beta``, which is a smooth relu."""
    return apply("softplus", x, beta=beta, threshold=threshold)


def mish(x: Tensor, name: str | None = None) -> Tensor:
    """``x * tanh(softplus(x))``."""
    return apply("mish", x)


def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW", name: str | None = None) -> Tensor:
    """A leaky relu whose slope is a tensor: one for all channels, or one for each."""
    is_first = checks.one_of("prelu", "data_format", data_format, FORMATS)[1] == "C"
    mode = "all" if checks.tensor("prelu", weight).size == 1 else "channel"
    return apply("prelu", x, weight, data_format="NCHW" if is_first else "NHWC", mode=mode)
