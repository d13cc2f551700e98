"""Kernels that read or replace the elements that an index names."""

from typing import Any

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, int32, int64
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, unbroadcast


@kernel(as_is=("ids",), only_moves=True)
def embedding(ids: Array, weight: Array, *, padding_idx: int | None) -> Array:
    if (bad := first_outside(ids, 0, len(weight))) is not None:
        raise InvalidArgument(f"embedding: id {bad} is outside a table of {len(weight)} rows.")
    out = np.take(weight, ids, axis=0)
    out[ids == padding_idx] = 0
    return out


@gradient(embedding)
def embedding_grad(
    ids: Array, out_grad: Array, *, weight_shape: Shape, padding_idx: int | None
) -> Array:
    weight_grad = gather_grad(ids, out_grad, x_shape=weight_shape, axis=0)
    if padding_idx is not None:
        weight_grad[padding_idx] = 0
    return weight_grad


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def gather(x: Array, index: Array, *, axis: int) -> Array:
    check_index("gather", index, axis, x.shape[axis])
    return np.take(x, index, axis)


@gradient(gather)
def gather_grad(index: Array, out_grad: Array, *, x_shape: Shape, axis: int) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype)
    # Unlike `+=`, `add.at` counts an index as often as it appears.
    np.add.at(x_grad, (*[slice(None)] * axis, index), out_grad)  # type: ignore[arg-type]
    return x_grad


alias("index_select", "gather")


@kernel([int32, int64])
def one_hot(x: Array, *, classes: int) -> Array:
    if (bad := first_outside(x, 0, classes)) is not None:
        raise InvalidArgument(f"one_hot: label {bad} is outside the {classes} classes.")
    return (x[..., None] == np.arange(classes)).astype(np.float32)


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def gather_nd(x: Array, index: Array) -> Array:
    """The last axis of ``index`` holds coordinates along the leading axes of ``x``."""
    return x[_coordinates("gather_nd", index, x.shape)].copy()


@gradient(gather_nd)
def gather_nd_grad(index: Array, out_grad: Array, *, x_shape: Shape) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype)
    np.add.at(x_grad, _coordinates("gather_nd", index, x_shape), out_grad)
    return x_grad


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def index_put(x: Array, index: Array, value: Array) -> Array:
    return set_value_with_tensor(x, value, index=_coordinates("index_put", index, x.shape))


@gradient(index_put)
def index_put_grad(index: Array, out_grad: Array, *, value_shape: Shape) -> tuple[Array, Array]:
    coordinates = _coordinates("index_put", index, out_grad.shape)
    return set_value_grad(out_grad, value_shape=value_shape, index=coordinates)


@kernel(ALL_DTYPES, only_moves=True)
def set_value_with_tensor(x: Array, value: Array, *, index: tuple[Any, ...]) -> Array:
    out = x.copy()
    out[index] = value
    return out


@gradient(set_value_with_tensor)
def set_value_grad(
    out_grad: Array, *, value_shape: Shape, index: tuple[Any, ...]
) -> tuple[Array, Array]:
    x_grad = out_grad.copy()
    x_grad[index] = 0
    return x_grad, unbroadcast(np.asarray(out_grad[index]), value_shape)


def first_outside(values: Array, low: int, high: int) -> int | None:
    """The first of ``values`` that is not in ``range(low, high)``."""
    outside = values[(values < low) | (values >= high)]
    return int(outside[0]) if outside.size else None


def check_index(op: str, index: Array, axis: int, size: int) -> None:
    if (bad := first_outside(index, -size, size)) is not None:
        raise OutOfRange(f"{op}: index {bad} is outside axis {axis}, which has size {size}.")


def _coordinates(op: str, index: Array, shape: Shape) -> tuple[Array, ...]:
    coordinates = tuple(index[..., axis] for axis in range(index.shape[-1]))
    for axis, along_axis in enumerate(coordinates):
        check_index(op, along_axis, axis, shape[axis])
    return coordinates
