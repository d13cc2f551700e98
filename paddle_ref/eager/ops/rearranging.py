"""Repeating, reversing and blanking out elements."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor


def expand(x: Tensor, shape: Any, *more: int, name: str | None = None) -> Tensor:
    """Broadcast ``x`` to a larger shape. In ``shape``, -1 keeps the size of that axis."""
    return apply("expand", x, shape=(shape, *more) if more else shape)


def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Repeat ``x`` along its axes of size 1, until it has the shape of ``y``."""
    return apply("expand_as", x, checks.tensor("expand_as", y).detach())


def broadcast_together(op: str, *tensors: Tensor) -> list[Tensor]:
    """For the kernels of Paddle's that do not broadcast by themselves."""
    shapes = [checks.shape_of(op, x) for x in tensors]
    shape = checks.broadcast(op, *shapes)
    fit = [len(old) == len(shape) and all(map(checks.is_same_size, old, shape)) for old in shapes]
    return [x if fits else expand(x, shape) for x, fits in zip(tensors, fit, strict=True)]


def tile(x: Tensor, repeat_times: Any, name: str | None = None) -> Tensor:
    """Repeat the whole tensor along each axis, as many times as ``repeat_times`` says."""
    return apply("tile", x, repeat_times=repeat_times)


def repeat_interleave(x: Tensor, repeats: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """Repeat each element along an axis, so that ``[1, 2]`` becomes ``[1, 1, 2, 2]``."""
    op = "repeat_interleave"
    x, axis = (checks.tensor(op, x).flatten(), 0) if axis is None else (x, axis)
    if isinstance(repeats, list | tuple | np.ndarray):
        counts = checks.counts(op, "repeats", repeats)
        repeats = to_tensor(counts, "int64", checks.tensor(op, x).place)
    if isinstance(repeats, Tensor):
        return apply(f"{op}_with_tensor_index", x, repeats, axis=axis)
    return apply(op, x, repeats=repeats, axis=axis)


def flip(x: Tensor, axis: Any, name: str | None = None) -> Tensor:
    """Reverse the order of the elements along one axis or several."""
    return apply("flip", x, axis=axis)


def tril(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    """The lower triangle of each matrix: elements above the given diagonal become 0."""
    return apply("tril", x, diagonal=diagonal)


def triu(x: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    """The upper triangle of each matrix: elements below the given diagonal become 0."""
    return apply("triu", x, diagonal=diagonal)


def roll(x: Tensor, shifts: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """Shift the elements along axes. Those that leave at one end come in at the other."""
    return apply("roll", x, shifts=shifts, axis=() if axis is None else axis)


def meshgrid(*args: Any, name: str | None = None, indexing: str = "ij") -> list[Tensor]:
    """Coordinate grids from vectors: result ``i`` holds coordinate ``i`` of every grid point."""
    vectors = checks.listed(args[0]) if len(args) == 1 else list(args)
    if not vectors:
        raise InvalidArgument("meshgrid: it needs at least one tensor.")
    if checks.one_of("meshgrid", "indexing", indexing, ["ij", "xy"]) == "ij":
        return apply("meshgrid", *vectors)
    grids = apply("meshgrid", *vectors[1::-1], *vectors[2:])
    return [*grids[1::-1], *grids[2:]]
