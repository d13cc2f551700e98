"""Kernels that only exported models use, which is why they have no gradients.

Our eager API composes these from other ops. Paddle's programs and the cards' lists name them.
"""

import math
from typing import Any

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, INTEGERS, NUMBERS, DType, bool_
from paddle_ref.core.layout import Layout
from paddle_ref.kernels.conv import Window, conv2d_transpose
from paddle_ref.kernels.creation import full
from paddle_ref.kernels.define import Array, Shape, kernel
from paddle_ref.kernels.indexing import check_index, set_value_with_tensor

BITS = [bool_, *INTEGERS]


@kernel(ALL_DTYPES, only_moves=True)
def assign_value(*, shape: Shape, values: tuple[float, ...], dtype: DType) -> Array:
    return np.array(values).astype(dtype.numpy).reshape(shape)


@kernel(ALL_DTYPES, only_moves=True)
def empty(*, shape: Shape, dtype: DType) -> Array:
    """Paddle leaves the values undefined; here they are zero."""
    return np.zeros(shape, dtype.numpy)


@kernel(ALL_DTYPES, only_moves=True)
def full_like(x: Array, *, value: float, dtype: DType) -> Array:
    return full(shape=x.shape, value=value, dtype=dtype)


@kernel(ALL_DTYPES, only_moves=True)
def full_batch_size_like(x: Array, *, shape: Shape, value: float, dtype: DType) -> Array:
    """The caller has put the batch size of ``x`` into ``shape``."""
    return full(shape=shape, value=value, dtype=dtype)


@kernel(ALL_DTYPES, only_moves=True)
def split(x: Array, *, sizes: Shape, axis: int) -> tuple[Array, ...]:
    return tuple(part.copy() for part in np.split(x, np.cumsum(sizes)[:-1], axis))


@kernel(ALL_DTYPES, only_moves=True)
def split_with_num(x: Array, *, sizes: Shape, axis: int) -> tuple[Array, ...]:
    return split(x, sizes=sizes, axis=axis)


@kernel(ALL_DTYPES, only_moves=True)
def unbind(x: Array, *, axis: int) -> tuple[Array, ...]:
    return tuple(np.array(part, order="C") for part in np.moveaxis(x, axis, 0))


@kernel(ALL_DTYPES, only_moves=True)
def expand_as(x: Array, *, shape: Shape) -> Array:
    return np.broadcast_to(x, shape).copy()


@kernel(ALL_DTYPES, only_moves=True)
def broadcast_tensors(*xs: Array) -> tuple[Array, ...]:
    return tuple(x.copy() for x in np.broadcast_arrays(*xs))


@kernel(ALL_DTYPES, only_moves=True)
def repeat_interleave(x: Array, *, repeats: int, axis: int) -> Array:
    return x.repeat(repeats, axis)


@kernel(ALL_DTYPES, only_moves=True)
def strided_slice(x: Array, *, index: tuple[Any, ...]) -> Array:
    return x[*index, ...].copy()


@kernel(ALL_DTYPES, only_moves=True)
def set_value(
    x: Array, *, index: tuple[Any, ...], values: tuple[float, ...], shape: Shape
) -> Array:
    return set_value_with_tensor(x, np.array(values).astype(x.dtype).reshape(shape), index=index)


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def take_along_axis(x: Array, index: Array, *, axis: int) -> Array:
    check_index("take_along_axis", index, axis, x.shape[axis])
    corner = tuple(slice(None if each == axis else size) for each, size in enumerate(index.shape))
    return np.take_along_axis(x[corner], index, axis)


@kernel(ALL_DTYPES, as_is=("mask",), only_moves=True)
def masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


@kernel(ALL_DTYPES, as_is=("mask",), only_moves=True)
def masked_fill(x: Array, mask: Array, value: Array) -> Array:
    return np.where(mask, value, x)


@kernel(ALL_DTYPES)
def nonzero(x: Array) -> Array:
    return np.argwhere(x).astype(np.int64, order="C")


@kernel(BITS)
def bitwise_and(x: Array, y: Array) -> Array:
    return x & y


@kernel(BITS)
def bitwise_or(x: Array, y: Array) -> Array:
    return x | y


@kernel(BITS)
def bitwise_not(x: Array) -> Array:
    return ~x


@kernel()
def ceil(x: Array) -> Array:
    return np.ceil(x)


@kernel()
def reciprocal(x: Array) -> Array:
    return 1 / x


@kernel(NUMBERS)
def add_n(*xs: Array) -> Array:
    return sum(xs[1:], xs[0].copy())


@kernel()
def mean_all(x: Array) -> Array:
    return np.asarray(x.mean())


@kernel()
def matmul_with_flatten(x: Array, y: Array, *, x_leading: int, y_leading: int) -> Array:
    """Each input is taken as a matrix, whose rows are counted by that many leading axes."""
    rows, columns, depth = x.shape[:x_leading], y.shape[y_leading:], math.prod(y.shape[:y_leading])
    product = x.reshape(math.prod(rows), depth) @ y.reshape(depth, math.prod(columns))
    return product.reshape(rows + columns)


@kernel(layout=Layout.NCHW)
def depthwise_conv2d_transpose(x: Array, weight: Array, *, size: Shape, window: Window) -> Array:
    return conv2d_transpose(x, weight, size=size, window=window)


@kernel()
def label_smooth(label: Array, prior: Array | None, *, epsilon: float) -> Array:
    return (1 - epsilon) * label + epsilon * (1 / label.shape[-1] if prior is None else prior)


@kernel(as_is=("indices", "label"), wide=("accuracy",), outputs=("accuracy", "correct", "total"))
def accuracy(scores: Array, indices: Array, label: Array) -> tuple[Array, Array, Array]:
    """``indices`` has each sample's best classes. Their ``scores`` only decide the dtype."""
    correct, total = (indices == label).any(1).sum(), len(label)
    share = np.array(correct / max(total, 1), np.float32)
    return share, np.array(correct, np.int32), np.array(total, np.int32)
