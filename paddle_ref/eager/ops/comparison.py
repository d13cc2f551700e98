"""Comparisons and logic."""

import math
from collections.abc import Callable
from typing import Any

from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.inplace import assign
from paddle_ref.eager.promotion import is_outside, operands, unwrapped
from paddle_ref.eager.tensor import Tensor


def _infinity(number: int) -> float:
    return math.inf if number > 0 else -math.inf


def _binary(op: str, description: str = "") -> Callable[..., Tensor]:
    def function(x: Any, y: Any, name: str | None = None) -> Tensor:
        # A number outside a dtype's range gives the same comparison results as an infinity.
        x = _infinity(x) if is_outside(x, y) else x
        y = _infinity(y) if is_outside(y, x) else y
        return apply(op, *operands(op, *unwrapped(x, y), mixes_kinds=True))

    function.__name__ = function.__qualname__ = op
    function.__doc__ = description
    return function


equal = _binary("equal", "``x == y`` for each element, as a bool tensor.")
not_equal = _binary("not_equal", "``x != y`` for each element, as a bool tensor.")
less_than = _binary("less_than", "``x < y`` for each element, as a bool tensor.")
less_equal = _binary("less_equal", "``x <= y`` for each element, as a bool tensor.")
greater_than = _binary("greater_than", "``x > y`` for each element, as a bool tensor.")
greater_equal = _binary("greater_equal", "``x >= y`` for each element, as a bool tensor.")
logical_and = _binary("logical_and", "Whether both of two elements are true.")
logical_or = _binary("logical_or", "Whether at least one of two elements is true.")
logical_xor = _binary("logical_xor", "Whether exactly one of two elements is true.")


def bitwise_and(x: Any, y: Any, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """``x & y`` for each bit of two integer or bool tensors."""
    return _into(out, _binary("bitwise_and")(x, y))


def bitwise_or(x: Any, y: Any, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """``x | y`` for each bit of two integer or bool tensors."""
    return _into(out, _binary("bitwise_or")(x, y))


def bitwise_xor(x: Any, y: Any, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """``x ^ y`` for each bit of two integer or bool tensors."""
    return _into(out, _binary("bitwise_xor")(x, y))


def bitwise_not(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    """``~x``: each bit of an integer or bool tensor is inverted."""
    return _into(out, apply("bitwise_not", x))


def _into(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else assign(result, out)


def logical_not(x: Tensor, name: str | None = None) -> Tensor:
    """Whether each element is false or zero."""
    return apply("logical_not", x)


def equal_all(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Whether two tensors have the same shape and the same values, as one bool in a tensor."""
    return apply("equal_all", x, y)


def allclose(
    x: Tensor,
    y: Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
    name: str | None = None,
) -> Tensor:
    """Whether ``abs(x - y) <= atol + rtol * abs(y)`` for all elements, as one bool in a tensor."""
    return apply("allclose", x, y, rtol=rtol, atol=atol, equal_nan=equal_nan)
