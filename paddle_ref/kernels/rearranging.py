"""Kernels that repeat, reverse or blank out elements."""

import itertools
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, NUMBERS
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import (
    Array,
    Shape,
    alias,
    gradient,
    gradient_is,
    kernel,
    unbroadcast,
)
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.indexing import gather_grad
from paddle_ref.kernels.lowering import Ints, Launch, Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN, broadcast, like_first, with_sizes


@kernel(ALL_DTYPES, only_moves=True)
def expand(x: Array, *, shape: Shape) -> Array:
    return np.broadcast_to(x, shape).copy()


def _expanded(x: Operand, *, shape: Ints) -> Shape:
    """In ``shape``, -1 keeps that axis as it is."""
    old = (1,) * (len(shape) - x.ndim) + x.shape
    return tuple(size if wanted == -1 else wanted for size, wanted in zip(old, shape, strict=False))


@lowers(expand, shape=_expanded)
def _expand(op: str, x: Operand, *, shape: Ints) -> Any:
    new = _expanded(x, shape=shape)
    if len(new) < x.ndim or any(
        a not in (1, b) for a, b in zip(x.shape[::-1], new[::-1], strict=False)
    ):
        raise InvalidArgument(f"{op}: the shape {list(x.shape)} cannot grow to {list(shape)}.")
    return {"shape": checks.new_shape(op, new)}


@gradient(expand, error=[SUMS])
def expand_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return unbroadcast(out_grad, x_shape)


alias("expand_as", "expand")


@lowers(
    "expand_as",
    shape=lambda x, y=None, *, target_shape: y.shape if y else _expanded(x, shape=target_shape),
)
def _expand_as(op: str, x: Operand, y: Operand | None = None, *, target_shape: Ints = ()) -> Any:
    return Launch(_expand(op, x, shape=y.shape if y else target_shape), [x])


@kernel(ALL_DTYPES, only_moves=True, listed=True)
def broadcast_tensors(*xs: Array) -> tuple[Array, ...]:
    return tuple(x.copy() for x in np.broadcast_arrays(*xs))


@lowers(broadcast_tensors, shape=lambda *xs: [broadcast(*xs)] * len(xs))
def _broadcast_tensors(op: str, first: Operand, *others: Operand) -> Any:
    checks.broadcast(op, *(x.shape for x in (first, *others)))
    return {}


@kernel(ALL_DTYPES, only_moves=True)
def tile(x: Array, *, times: Shape) -> Array:
    """``times`` has an entry for each axis of the result."""
    return np.tile(x, times)


def _tiled(x: Operand, *, repeat_times: Ints) -> Shape:
    pairs = itertools.zip_longest(x.shape[::-1], repeat_times[::-1], fillvalue=1)
    return tuple(size if times == 1 else size * times for size, times in pairs)[::-1]


@lowers(tile, shape=_tiled)
def _tile(op: str, x: Operand, *, repeat_times: Ints) -> Any:
    return {"times": (1,) * (x.ndim - len(repeat_times)) + checks.new_shape(op, repeat_times)}


@gradient(tile, error=[SUMS])
def tile_grad(out_grad: Array, *, x_shape: Shape, times: Shape) -> Array:
    sizes = (1,) * (len(times) - len(x_shape)) + x_shape
    copies = out_grad.reshape([n for pair in zip(times, sizes, strict=True) for n in pair])
    return copies.sum(tuple(range(0, copies.ndim, 2))).reshape(x_shape)


@kernel(ALL_DTYPES, only_moves=True)
def repeat_interleave(x: Array, *, repeats: int, axis: int) -> Array:
    return _repeated(x, repeats, axis)


@lowers(
    repeat_interleave,
    shape=lambda x, repeats, axis, **_: with_sizes(x.shape, axis, x.shape[axis] * repeats),
)
def _repeat_interleave(
    op: str, x: Operand, *, repeats: int, axis: int, output_size: int = -1
) -> Any:
    """``output_size`` only tells a card in advance what follows from the rest."""
    repeats = checks.counts(op, "repeats", repeats)[0]
    return {"repeats": repeats, "axis": _axis_to_repeat(op, x, axis)}


@gradient(repeat_interleave, error=[SUMS])
def repeat_interleave_grad(out_grad: Array, *, x_shape: Shape, repeats: int, axis: int) -> Array:
    return out_grad.reshape(with_sizes(x_shape, axis, x_shape[axis], repeats)).sum(axis + 1)


@kernel(ALL_DTYPES, as_is=("repeats",), only_moves=True)
def repeat_interleave_with_tensor_index(x: Array, repeats: Array, *, axis: int) -> Array:
    if (repeats < 0).any():
        raise InvalidArgument(f"repeat_interleave: a count of {repeats.min()} is negative.")
    return _repeated(x, repeats, axis)


@lowers(
    repeat_interleave_with_tensor_index,
    shape=lambda x, repeats, axis, **_: with_sizes(x.shape, axis, UNKNOWN),
)
def _repeat_each(op: str, x: Operand, repeats: Operand, *, axis: int, output_size: int = -1) -> Any:
    op, axis = "repeat_interleave", _axis_to_repeat(op, x, axis)
    checks.require_integers(op, "repeats", repeats)
    if repeats.shape not in ((), (1,)):
        checks.require_shape(op, "repeats", repeats, (x.shape[axis],))
    return {"axis": axis}


@gradient(repeat_interleave_with_tensor_index, error=[SUMS])
def repeat_interleave_with_tensor_index_grad(
    repeats: Array, out_grad: Array, *, x_shape: Shape, axis: int
) -> Array:
    return gather_grad(
        np.arange(x_shape[axis]).repeat(repeats), out_grad, x_shape=x_shape, axis=axis
    )


def _repeated(x: Array, repeats: Array | int, axis: int) -> Array:
    """The sum of the counts is checked first, because NumPy crashes if that sum overflows."""
    total = np.broadcast_to(repeats, x.shape[axis]).sum(dtype=float)
    checks.counts("repeat_interleave", "the sum of the repeats", int(total))
    return x.repeat(repeats, axis)


def _axis_to_repeat(op: str, x: Operand, axis: int) -> int:
    if not x.ndim:
        raise InvalidArgument(f"{op}: a 0-d tensor has no axis to repeat along.")
    return checks.axis_of(op, axis, x.ndim)


@kernel(ALL_DTYPES, only_moves=True, shape=like_first)
def flip(x: Array, *, axes: Shape) -> Array:
    return np.flip(x, axes).copy()


@lowers(flip)
def _flip(op: str, x: Operand, *, axis: Ints) -> Any:
    return {"axes": checks.axes_of(op, axis, x.ndim) if axis else ()}


gradient_is(flip, "flip", lambda known: {"axis": known["axes"]})


@kernel(ALL_DTYPES, only_moves=True, shape=like_first)
def tril(x: Array, *, diagonal: int) -> Array:
    return np.tril(x, diagonal)


@gradient(tril)
def tril_grad(out_grad: Array, *, diagonal: int) -> Array:
    return np.tril(out_grad, diagonal)


@kernel(ALL_DTYPES, only_moves=True, shape=like_first)
def triu(x: Array, *, diagonal: int) -> Array:
    return np.triu(x, diagonal)


@gradient(triu)
def triu_grad(out_grad: Array, *, diagonal: int) -> Array:
    return np.triu(out_grad, diagonal)


@lowers(tril, triu)
def _triangle(op: str, x: Operand, *, diagonal: int = 0) -> Any:
    if x.ndim < 2:
        raise InvalidArgument(f"{op}: x needs at least two axes, but its shape is {list(x.shape)}.")
    return {"diagonal": diagonal}


@kernel(ALL_DTYPES, only_moves=True, shape=like_first)
def roll(x: Array, *, shifts: Shape, axes: Shape) -> Array:
    """Without ``axes``, the elements move as if they stood in one row."""
    return np.roll(x, shifts, axes or None)


@lowers(roll)
def _roll(op: str, x: Operand, *, shifts: Ints, axis: Ints = ()) -> Any:
    if len(shifts) != max(len(axis), 1):
        raise InvalidArgument(f"{op}: the shifts {list(shifts)} do not suit the axes {list(axis)}.")
    return {"shifts": tuple(shifts), "axes": tuple(checks.axis_of(op, a, x.ndim) for a in axis)}


@gradient(roll)
def roll_grad(out_grad: Array, *, shifts: Shape, axes: Shape) -> Array:
    return roll(out_grad, shifts=tuple(-shift for shift in shifts), axes=axes)


@kernel(NUMBERS, only_moves=True, listed=True)
def meshgrid(*xs: Array) -> tuple[Array, ...]:
    return tuple(np.meshgrid(*xs, indexing="ij"))


@lowers(meshgrid, shape=lambda *xs: [tuple(x.size for x in xs)] * len(xs))
def _meshgrid(op: str, first: Operand, *others: Operand) -> Any:
    if any(x.ndim > 1 for x in (first, *others)):
        raise InvalidArgument(f"{op}: each input must have at most one axis.")
    checks.same_dtype(op, [first, *others])
    return {}


@gradient(meshgrid, error=[SUMS])
def meshgrid_grad(*out_grad: Array, xs_shape: list[Shape]) -> tuple[Array, ...]:
    axes = range(len(xs_shape))
    return tuple(
        out_grad[own].sum(tuple(axis for axis in axes if axis != own)).reshape(xs_shape[own])
        for own in axes
    )
