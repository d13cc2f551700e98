"""Reading and writing parts of a tensor."""

import math
from typing import Any, Literal

import numpy as np

from paddle_ref.core.dtype import bool_
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops import indexing
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import Floats, Ints, call


@call
def slice_(x: Tensor, *, axes: Ints, starts: Ints, ends: Ints, decrease_axis: Ints = ()) -> Tensor:
    index = _index("slice", x, axes, starts, ends, [1] * len(axes), decrease_axis)
    return apply("slice", x, index=tuple(index))


@call
def strided_slice(
    x: Tensor, *, axes: Ints, starts: Ints, ends: Ints, strides: Ints, decrease_axis: Ints = ()
) -> Tensor:
    index = _index("strided_slice", x, axes, starts, ends, strides, decrease_axis)
    return apply("strided_slice", x, index=tuple(index))


@call
def set_value(
    x: Tensor,
    *,
    values: Floats,
    shape: Ints,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decrease_axes: Ints = (),
    none_axes: Ints = (),
) -> Tensor:
    op = "set_value"
    index = _index(op, x, axes, starts, ends, steps, decrease_axes, none_axes)
    sizes = checks.new_shape(op, shape)
    if math.prod(sizes) != len(values):
        raise InvalidArgument(f"{op}: {len(values)} values do not fill {list(sizes)}.")
    return apply(
        op, x, index=tuple(index), values=tuple(values), shape=_fit(op, sizes, _part(x, index))
    )


@call
def set_value_with_tensor(
    x: Tensor,
    value: Tensor,
    *,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decrease_axes: Ints = (),
    none_axes: Ints = (),
) -> Tensor:
    op = "set_value_with_tensor"
    index = _index(op, x, axes, starts, ends, steps, decrease_axes, none_axes)
    value = apply("reshape", value, shape=_fit(op, tuple(value.shape), _part(x, index)))
    return apply(op, x, value, index=tuple(index))


def _index(
    op: str,
    x: Tensor,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decreased: Ints,
    new_axes: Ints = (),
) -> list[Any]:
    """The index as it was written. An integer in it is exported as a slice of a decreased axis."""
    starts, ends, steps = (
        checks.integers(op, "each bound", each) for each in (starts, ends, steps)
    )
    if not len(axes) == len(starts) == len(ends) == len(steps) or 0 in steps or len(axes) > x.ndim:
        raise InvalidArgument(f"{op}: each of axes {axes} needs a start, an end and a step.")
    index: list[Any] = [slice(None)] * x.ndim
    for given, start, end, step in zip(axes, starts, ends, steps, strict=True):
        axis = checks.axis_of(op, given, x.ndim)
        index[axis] = start if given in decreased else slice(start, end, step)
        if given in decreased and not -x.shape[axis] <= start < x.shape[axis]:
            raise OutOfRange(f"{op}: index {start} is outside axis {axis} of the shape {x.shape}.")
    for axis in new_axes:
        index.insert(axis, None)
    return index


def _part(x: Tensor, index: list[Any]) -> checks.Shape:
    return np.broadcast_to(0, x.shape)[*index, ...].shape


def _fit(op: str, shape: checks.Shape, target: checks.Shape) -> checks.Shape:
    """A value's shape without its spare leading axes of size 1, once it is known to fit."""
    while len(shape) > len(target) and shape[0] == 1:
        shape = shape[1:]
    if checks.broadcast(op, shape, target) != target:
        raise InvalidArgument(f"{op}: a value of shape {list(shape)} does not fit {list(target)}.")
    return shape


@call
def gather(x: Tensor, index: Tensor, *, axis: int = 0) -> Tensor:
    return indexing.gather(x, index, axis)


@call
def index_select(x: Tensor, index: Tensor, *, axis: int = 0) -> Tensor:
    return indexing.index_select(x, index, axis)


@call
def gather_nd(x: Tensor, index: Tensor) -> Tensor:
    checks.require_integers("gather_nd", "index", index)
    if not index.ndim or not 0 < index.shape[-1] <= x.ndim:
        raise InvalidArgument(
            f"gather_nd: an index of shape {index.shape} does not suit {x.shape}."
        )
    return apply("gather_nd", x, index)


@call
def index_put(x: Tensor, *others: Tensor, accumulate: Literal[False] = False) -> Tensor:
    """``others`` is a mask or integers for each leading axis, and last the value."""
    op, positions = "index_put", list[np.ndarray]()
    for index in (each.numpy() for each in others[:-1]):
        positions += np.nonzero(np.atleast_1d(index)) if index.dtype == bool else [index]
    if not 0 < len(positions) <= x.ndim:
        raise InvalidArgument(f"{op}: {len(positions)} indices do not suit the shape {x.shape}.")
    chosen = checks.broadcast(op, *(each.shape for each in positions))
    shape = _fit(op, tuple(others[-1].shape), (*chosen, *x.shape[len(positions) :]))
    coordinates = to_tensor(np.stack(np.broadcast_arrays(*positions), -1), "int64", x.place)
    return apply(op, x, coordinates, apply("reshape", others[-1], shape=shape))


@call
def take_along_axis(x: Tensor, index: Tensor, *, axis: int) -> Tensor:
    op = "take_along_axis"
    checks.require_integers(op, "index", index)
    checks.require_rank(op, "index", index, ["size"] * max(x.ndim, 1))
    axis = checks.axis_of(op, axis, x.ndim)
    if not x.ndim or any(i != axis and index.shape[i] > size for i, size in enumerate(x.shape)):
        raise InvalidArgument(f"{op}: an index of shape {index.shape} does not suit {x.shape}.")
    return apply(op, x, index, axis=axis)


@call
def nonzero(x: Tensor) -> Tensor:
    return apply("nonzero", x)


@call
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    return _masked("masked_select", x, mask)


@call
def masked_fill(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return _masked("masked_fill", x, mask, value)


def _masked(op: str, x: Tensor, mask: Tensor, *rest: Tensor) -> Tensor:
    if mask.dtype is not bool_:
        raise InvalidArgument(f"{op}: the mask must be bool, not {mask.dtype.name}.")
    checks.broadcast(op, *(tuple(each.shape) for each in (x, mask, *rest)))
    return apply(op, x, mask, *rest)
