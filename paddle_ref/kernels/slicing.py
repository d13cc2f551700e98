"""Reading and replacing the part of a tensor that integers and slices name.

The kernels take that part as an ``index`` of integers, slices and ``None``.
"""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.creation import filled_shape
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Call, Floats, Ints, Launch, Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN, is_known, like_first

Index = tuple[Any, ...]


@kernel(ALL_DTYPES, view=True)
def slice_(x: Array, *, index: Index) -> Array:
    return x[*index, ...]  # the ellipsis keeps a 0-d result a view


def _sliced(
    x: Operand, *, axes: Ints, starts: Ints, ends: Ints, decrease_axis: Ints, strides: Ints = ()
) -> Shape:
    sizes = list(x.shape)
    for axis, *bounds in zip(axes, starts, ends, strides or [1] * len(axes), strict=True):
        sizes[axis] = (
            len(range(sizes[axis])[slice(*bounds)]) if is_known(sizes[axis], *bounds) else UNKNOWN
        )
    dropped = {range(x.ndim)[axis] for axis in decrease_axis}
    return tuple(size for axis, size in enumerate(sizes) if axis not in dropped)


@lowers(slice_, shape=_sliced)
def _slice(
    op: str, x: Operand, *, axes: Ints, starts: Ints, ends: Ints, decrease_axis: Ints = ()
) -> Any:
    return {"index": _index(op, x, axes, starts, ends, [1] * len(axes), decrease_axis)}


@gradient(slice_)
def slice_grad(out_grad: Array, *, x_shape: Shape, index: Index) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    x_grad[index] = out_grad
    return x_grad


alias("strided_slice", "slice")


@lowers("strided_slice")
def _strided_slice(
    op: str,
    x: Operand,
    *,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    strides: Ints,
    decrease_axis: Ints = (),
) -> Any:
    return {"index": _index(op, x, axes, starts, ends, strides, decrease_axis)}


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False, shape=like_first)
def set_value_with_tensor(x: Array, value: Array, *, index: Index) -> Array:
    out = x.copy()
    out[index] = value
    return out


@lowers(set_value_with_tensor)
def _set_value_with_tensor(
    op: str,
    x: Operand,
    value: Operand,
    *,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decrease_axes: Ints = (),
    none_axes: Ints = (),
) -> Any:
    index = _index(op, x, axes, starts, ends, steps, decrease_axes, none_axes)
    return Launch({"index": index}, [x, fitted(value, part_shape(x.shape, index))])


@gradient(set_value_with_tensor, error=[SUMS])
def set_value_grad(out_grad: Array, *, value_shape: Shape, index: Index) -> tuple[Array, Array]:
    x_grad = set_value_with_scalar_grad(out_grad, index=index)
    return x_grad, unbroadcast(out_grad[*index, ...], value_shape)


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False, shape=like_first)
def set_value(x: Array, *, index: Index, values: tuple[float, ...], shape: Shape) -> Array:
    return set_value_with_tensor(x, np.array(values).astype(x.dtype).reshape(shape), index=index)


@lowers(set_value)
def _set_value(
    op: str,
    x: Operand,
    *,
    values: Floats,
    shape: Ints,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decrease_axes: Ints = (),
    none_axes: Ints = (),
) -> Any:
    index = _index(op, x, axes, starts, ends, steps, decrease_axes, none_axes)
    sizes = fitted_shape(filled_shape(op, shape, values), part_shape(x.shape, index))
    return {"index": index, "values": values, "shape": sizes}


@gradient(set_value)
def set_value_with_scalar_grad(out_grad: Array, *, index: Index) -> Array:
    x_grad = out_grad.copy()
    x_grad[index] = 0
    return x_grad


def _index(
    op: str,
    x: Operand,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decreased: Ints,
    new_axes: Ints = (),
) -> Index:
    """The index as it was written. Paddle takes an integer as a slice of a decreased axis."""
    if not len(axes) == len(starts) == len(ends) == len(steps) or len(axes) > x.ndim:
        raise InvalidArgument(f"{op}: each of axes {list(axes)} needs a start, an end and a step.")
    if 0 in steps:
        raise InvalidArgument(f"{op}: the step must not be zero.")
    index: list[Any] = [slice(None)] * x.ndim
    for given, start, end, step in zip(axes, starts, ends, steps, strict=True):
        axis = checks.axis_of(op, given, x.ndim)
        is_integer = given in decreased
        index[axis] = (
            checks.index_in(start, axis, x.shape[axis]) if is_integer else slice(start, end, step)
        )
    for axis in new_axes:
        index.insert(axis, None)
    return tuple(index)


def part_shape(shape: Shape, index: Index) -> Shape:
    return np.broadcast_to(0, shape)[*index, ...].shape


def fitted_shape(shape: Shape, target: Shape) -> Shape:
    """A value's shape without its spare leading axes of size 1, once it is known to fit."""
    spare = max(len(shape) - len(target), 0)
    sizes = zip(reversed(shape), reversed((*[1] * spare, *target)), strict=False)
    if any(size not in (1, wanted) for size, wanted in sizes):
        raise InvalidArgument(
            f"index assignment: a value of shape {list(shape)} does not fit {list(target)}."
        )
    return shape[spare:]


def fitted(value: Operand, target: Shape) -> Operand | Call:
    shape = fitted_shape(value.shape, target)
    return (
        value
        if shape == value.shape
        else Call("squeeze", value, axis=range(value.ndim - len(shape)))
    )
