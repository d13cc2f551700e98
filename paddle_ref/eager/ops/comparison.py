"""Comparisons and logic."""

import math
from collections.abc import Callable
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply
from paddle_ref.eager.promotion import is_outside, operands, unwrapped
from paddle_ref.eager.tensor import Tensor, shape_of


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


def logical_not(x: Tensor, name: str | None = None) -> Tensor:
    shape_of("logical_not", x)
    return apply("logical_not", x)


def equal_all(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    shape_of("equal_all", x)
    shape_of("equal_all", y)
    return apply("equal_all", x, y)


def allclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    if shape_of("allclose", x) != shape_of("allclose", y):
        raise InvalidArgument(f"allclose: the shapes {x.shape} and {y.shape} differ.")
    return apply("allclose", x, y, rtol=rtol, atol=atol, equal_nan=equal_nan)
