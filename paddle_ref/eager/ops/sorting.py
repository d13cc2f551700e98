"""Sorting along an axis."""

from typing import Any, NamedTuple

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor, shape_of


class Ranked(NamedTuple):
    values: Tensor
    indices: Tensor


def topk(
    x: Tensor,
    k: Any,
    axis: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    name: str | None = None,
) -> Ranked:
    return _ranked("topk", x, checks.integer("topk", "k", k), -1 if axis is None else axis, largest)


def sort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    return _ranked("argsort", x, None, axis, descending).values


def argsort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    return _ranked("argsort", x, None, axis, descending).indices


def _ranked(op: str, x: Tensor, k: int | None, axis: int, largest: bool) -> Ranked:
    shape = shape_of(op, x)
    axis = checks.axis_of(op, axis, len(shape))
    if not shape:
        return Ranked(*(part.squeeze() for part in _ranked(op, x.flatten(), k, 0, largest)))
    if k is not None and not 0 <= k <= shape[axis]:
        raise InvalidArgument(f"{op}: k is {k}, but axis {axis} has {shape[axis]} elements.")
    return Ranked(
        *apply(op, x, k=shape[axis] if k is None else k, axis=axis, largest=bool(largest))
    )
