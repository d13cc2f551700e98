"""Sorting along an axis."""

from typing import Any, NamedTuple

from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor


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
    """The ``k`` largest values along ``axis`` and their indices, always in sorted order. With
    ``largest=False``, the ``k`` smallest.
    """
    return Ranked(*apply("topk", x, k=k, axis=-1 if axis is None else axis, largest=largest))


def sort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The values sorted along ``axis``, with the smallest first unless ``descending`` is true."""
    return apply("argsort", x, axis=axis, descending=descending)[0]


def argsort(
    x: Tensor,
    axis: int = -1,
    descending: bool = False,
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that would sort ``x`` along ``axis``."""
    return apply("argsort", x, axis=axis, descending=descending)[1]
