"""Repeating, reversing and blanking out elements."""

from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor, shape_of


def expand(x: Tensor, shape: Any, *more: int, name: str | None = None) -> Tensor:
    """In ``shape``, -1 keeps that axis as it is."""
    return apply("expand", x, shape=expanded_shape(x, (shape, *more) if more else shape))


def expanded_shape(x: Tensor, shape: Any) -> checks.Shape:
    asked = checks.integers("expand", "shape", shape)
    old = (1,) * (len(asked) - len(shape_of("expand", x))) + x._dense.shape
    new = tuple(size if wanted == -1 else wanted for size, wanted in zip(old, asked, strict=False))
    if len(new) != len(old) or any(a not in (1, b) for a, b in zip(old, new, strict=True)):
        raise InvalidArgument(f"expand: the shape {x.shape} cannot grow to {list(asked)}.")
    return checks.new_shape("expand", new)


def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    return expand(x, shape_of("expand_as", y))


def tile(x: Tensor, repeat_times: Any, name: str | None = None) -> Tensor:
    times = checks.new_shape("tile", repeat_times)
    return apply("tile", x, times=(1,) * (len(shape_of("tile", x)) - len(times)) + times)


def flip(x: Tensor, axis: Any, name: str | None = None) -> Tensor:
    ndim = len(shape_of("flip", x))
    is_none = not checks.integers("flip", "axis", axis)
    return apply("flip", x, axes=() if is_none else checks.axes_of("flip", axis, ndim))


def tril(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    return _triangle("tril", x, diagonal)


def triu(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    return _triangle("triu", x, diagonal)


def _triangle(op: str, x: Tensor, diagonal: int) -> Tensor:
    if len(shape_of(op, x)) < 2:
        raise InvalidArgument(f"{op}: x needs at least two axes, but its shape is {x.shape}.")
    return apply(op, x, diagonal=checks.integer(op, "diagonal", diagonal))
