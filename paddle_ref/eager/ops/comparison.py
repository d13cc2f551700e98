"""Comparisons and logic."""

import math
from collections.abc import Callable
from typing import Any

from paddle_ref.eager.apply import apply
from paddle_ref.eager.promotion import is_outside, operands, unwrapped
from paddle_ref.eager.tensor import Tensor


def _infinity(number: int) -> float:
    return math.inf if number > 0 else -math.inf


def _binary(op: str) -> Callable[..., Tensor]:
    def function(x: Any, y: Any, name: str | None = None) -> Tensor:
        # A number beyond a dtype's range compares with all its values as an infinity does.
        x = _infinity(x) if is_outside(x, y) else x
        y = _infinity(y) if is_outside(y, x) else y
        return apply(op, *operands(op, *unwrapped(x, y), mixes_kinds=True))

    function.__name__ = function.__qualname__ = op
    return function


equal = _binary("equal")
not_equal = _binary("not_equal")
less_than = _binary("less_than")
less_equal = _binary("less_equal")
greater_than = _binary("greater_than")
greater_equal = _binary("greater_equal")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
bitwise_and = _binary("bitwise_and")
bitwise_or = _binary("bitwise_or")
bitwise_xor = _binary("bitwise_xor")


def bitwise_not(x: Tensor, name: str | None = None) -> Tensor:
    return apply("bitwise_not", x)


def logical_not(x: Tensor, name: str | None = None) -> Tensor:
    return apply("logical_not", x)


def equal_all(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    return apply("equal_all", x, y)


def allclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    return apply("allclose", x, y, rtol=rtol, atol=atol, equal_nan=equal_nan)
