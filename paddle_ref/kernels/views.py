"""View kernels. Unlike all other kernels, they return arrays that share their input's memory."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, alias, gradient, gradient_is, kernel
from paddle_ref.kernels.lowering import Ints, Operand, lowers
from paddle_ref.kernels.shapes import is_known, with_sizes


@kernel(ALL_DTYPES, view=True)
def reshape(x: Array, *, shape: Shape) -> Array:
    return x.reshape(shape)


def _reshaped(x: Operand, *, shape: Ints) -> Shape:
    """In ``shape``, -1 stands for whatever is left, and 0 keeps that axis as it is."""
    keeps = x.size != 0 or -1 in shape
    kept = [axis for axis, size in enumerate(shape[: x.ndim]) if size == 0 and keeps]
    # A traced size that stays on its axis cancels out too, although its value is not known.
    kept += [a for a, n in enumerate(shape[: x.ndim]) if n is x.shape[a] and type(n) is not float]
    new = [x.shape[axis] if axis in kept else size for axis, size in enumerate(shape)]
    if new.count(-1) == 1 and (rest := -math.prod(n for i, n in enumerate(new) if i not in kept)):
        new[new.index(-1)] = math.prod(n for i, n in enumerate(x.shape) if i not in kept) // rest
    return tuple(new)


@lowers(reshape, shape=_reshaped)
def _reshape(op: str, x: Operand, *, shape: Ints) -> Any:
    new = _reshaped(x, shape=shape)
    if min(shape, default=0) < -1 or -1 in new or math.prod(new) != x.size:
        raise InvalidArgument(
            f"{op}: the {x.size} elements of shape {list(x.shape)} do not fit {list(shape)}."
        )
    return {"shape": new}


@gradient(reshape, view=True)
def reshape_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


alias("view_shape", "reshape")


@lowers("view_shape", shape=lambda x, dims: _reshaped(x, shape=dims))
def _view_shape(op: str, x: Operand, *, dims: Ints) -> Any:
    return _reshape("view", x, shape=dims)


@kernel(ALL_DTYPES, view=True)
def flatten(x: Array, *, start: int, stop: int) -> Array:
    return x.reshape(*x.shape[:start], math.prod(x.shape[start : stop + 1]), *x.shape[stop + 1 :])


def _flattened(x: Operand, *, start_axis: int, stop_axis: int) -> Shape:
    start, stop = (checks.axis_of("flatten", axis, x.ndim) for axis in (start_axis, stop_axis))
    return (*x.shape[:start], math.prod(x.shape[start : stop + 1]), *x.shape[stop + 1 :])


@lowers(flatten, shape=_flattened)
def _flatten(op: str, x: Operand, *, start_axis: int = 1, stop_axis: int = 1) -> Any:
    start, stop = (checks.axis_of(op, axis, x.ndim) for axis in (start_axis, stop_axis))
    if start > stop:
        raise InvalidArgument(f"{op}: start_axis {start_axis} is after stop_axis {stop_axis}.")
    return {"start": start, "stop": stop}


@gradient(flatten, view=True)
def flatten_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def squeeze(x: Array, *, axes: Shape) -> Array:
    return x.squeeze(axes)


def _squeezed(x: Operand, *, axis: Ints) -> Shape | None:
    axes = checks.axes_of("squeeze", axis, x.ndim)
    shape = tuple(size for each, size in enumerate(x.shape) if each not in axes or size != 1)
    return shape if is_known(*(x.shape[each] for each in axes)) else None


@lowers(squeeze, shape=_squeezed)
def _squeeze(op: str, x: Operand, *, axis: Ints = ()) -> Any:
    return {"axes": tuple(each for each in checks.axes_of(op, axis, x.ndim) if x.shape[each] == 1)}


@gradient(squeeze, view=True)
def squeeze_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def unsqueeze(x: Array, *, axes: Shape) -> Array:
    return np.expand_dims(x, axes)


def _inserted(items: Sequence[Any], axes: Ints, new: Any) -> tuple[Any, ...]:
    """Several axes are inserted one after the other."""
    items = list(items)
    for axis in axes:
        items.insert(checks.axis_of("unsqueeze", axis, len(items) + 1), new)
    return tuple(items)


@lowers(unsqueeze, shape=lambda x, axis: _inserted(x.shape, axis, 1))
def _unsqueeze(op: str, x: Operand, *, axis: Ints) -> Any:
    return {
        "axes": tuple(i for i, size in enumerate(_inserted(x.shape, axis, None)) if size is None)
    }


@gradient(unsqueeze, view=True)
def unsqueeze_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return out_grad.reshape(x_shape)


@kernel(ALL_DTYPES, view=True)
def transpose(x: Array, *, perm: Shape) -> Array:
    return x.transpose(perm)


@lowers(transpose, shape=lambda x, perm: tuple(x.shape[axis] for axis in perm))
def _transpose(op: str, x: Operand, *, perm: Ints) -> Any:
    order = tuple(checks.axis_of(op, axis, x.ndim) for axis in perm)
    if sorted(order) != list(range(x.ndim)):
        raise InvalidArgument(f"{op}: perm {list(perm)} must name each of {x.ndim} axes once.")
    return {"perm": order}


@gradient(transpose, view=True)
def transpose_grad(out_grad: Array, *, perm: Shape) -> Array:
    return out_grad.transpose(np.argsort(perm).tolist())


@kernel(ALL_DTYPES, view=True, listed=True)
def unbind(x: Array, *, axis: int) -> tuple[Array, ...]:
    rows = np.moveaxis(x, axis, 0)
    return tuple(rows[position, ...] for position in range(len(rows)))


@lowers(unbind, shape=lambda x, axis: [with_sizes(x.shape, axis)] * min(x.shape[axis], 2**16))
def _unbind(op: str, x: Operand, *, axis: int = 0) -> Any:
    axis = checks.axis_of(op, axis, x.ndim)
    if not x.ndim or not x.shape[axis]:
        raise InvalidArgument(f"{op}: the shape {list(x.shape)} has nothing along axis {axis}.")
    return {"axis": axis}


gradient_is(unbind, "stack", lambda known: {"axis": known["axis"]})
