"""Activations."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.eager.apply import apply, overwrite
from paddle_ref.eager.ops.creation import cast
from paddle_ref.eager.tensor import Tensor


def softmax(x: Tensor, axis: int = -1, dtype: Any = None, name: str | None = None) -> Tensor:
    return apply("softmax", x if dtype is None else cast(x, dtype), axis=axis)


def log_softmax(x: Tensor, axis: int = -1, dtype: Any = None, name: str | None = None) -> Tensor:
    x = x if dtype is None else checks.tensor("log_softmax", x).astype(dtype)
    return apply("log_softmax", x, axis=axis)


def relu6(x: Tensor, name: str | None = None) -> Tensor:
    return apply("relu6", x)


def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    return apply("leaky_relu", x, negative_slope=negative_slope)


def gelu(x: Tensor, approximate: bool | str = False, name: str | None = None) -> Tensor:
    if isinstance(approximate, str):
        approximate = checks.one_of("gelu", "approximate", approximate, ["none", "tanh"]) == "tanh"
    return apply("gelu", x, approximate=approximate)


def hardswish(x: Tensor, name: str | None = None) -> Tensor:
    return apply("hardswish", x)


def hardsigmoid(
    x: Tensor, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None
) -> Tensor:
    return apply("hardsigmoid", x, slope=slope, offset=offset)


def swish(x: Tensor, name: str | None = None) -> Tensor:
    return apply("swish", x)


def silu(x: Tensor, inplace: bool = False, name: str | None = None) -> Tensor:
    return overwrite("silu", x, apply("silu", x)) if inplace else apply("silu", x)
