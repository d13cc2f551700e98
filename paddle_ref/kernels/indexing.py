"""Kernels that read or replace the elements that a tensor of integers names."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, bool_, int32, int64
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.dispatch.registry import KERNELS
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Call, Launch, Operand, lowers
from paddle_ref.kernels.shapes import like_first, with_sizes
from paddle_ref.kernels.slicing import Index, fitted, set_value_grad, set_value_with_tensor


@kernel(as_is=("ids",), only_moves=True)
def embedding(ids: Array, weight: Array, *, padding_idx: int | None) -> Array:
    if (bad := first_outside(ids, 0, len(weight))) is not None:
        raise InvalidArgument(f"embedding: id {bad} is outside a table of {len(weight)} rows.")
    out = np.take(weight, ids, axis=0)
    out[ids == padding_idx] = 0
    return out


alias("embedding_with_scaled_gradient", "embedding", in_files=False)  # before it has a gradient


@gradient(embedding, error=[SUMS])
def embedding_grad(
    ids: Array, out_grad: Array, *, weight_shape: Shape, padding_idx: int | None
) -> Array:
    weight_grad = gather_grad(ids, out_grad, x_shape=weight_shape, axis=0)
    if padding_idx is not None:
        weight_grad[padding_idx] = 0
    return weight_grad


# Two variants differ in their gradients alone. Ours is dense even where Paddle's is sparse.
alias("embedding_sparse", "embedding", in_files=False)


@gradient("embedding_with_scaled_gradient", error=[SUMS])
def embedding_with_scaled_gradient_grad(
    ids: Array, out_grad: Array, *, weight_shape: Shape, padding_idx: int | None
) -> Array:
    """A row gets the mean of its gradients, instead of their sum."""
    uses = np.bincount(np.asarray(ids).ravel(), minlength=weight_shape[0]).clip(1)
    total = embedding_grad(ids, out_grad, weight_shape=weight_shape, padding_idx=padding_idx)
    return total / uses[:, None].astype(out_grad.dtype)


# In Paddle, both launch the plain kernel forward.
del KERNELS["embedding_sparse"], KERNELS["embedding_with_scaled_gradient"]


@lowers(
    embedding,
    "embedding_with_scaled_gradient",
    shape=lambda x, weight, **_: (*x.shape, weight.shape[1]),
)
def _embedding(
    op: str, x: Operand, weight: Operand, *, padding_idx: int = -1, sparse: bool = False
) -> Any:
    rows, _ = checks.require_rank(op, "weight", weight, ["rows", "width"])
    checks.require_integers(op, "x", x)
    if not -1 <= padding_idx < rows:
        raise InvalidArgument(f"{op}: padding_idx {padding_idx} is outside {rows} rows.")
    attrs = {"padding_idx": None if padding_idx == -1 else padding_idx}
    return Launch(attrs, kernel="embedding", gradient_of="embedding_sparse" if sparse else op)


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def gather(x: Array, index: Array, *, axis: int) -> Array:
    check_index("gather", index, axis, x.shape[axis])
    return np.take(x, index, axis)


@gradient(gather, error=[SUMS])
def gather_grad(index: Array, out_grad: Array, *, x_shape: Shape, axis: int) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    # Unlike `+=`, `add.at` counts an index as often as it appears.
    np.add.at(x_grad, (*[slice(None)] * axis, index), out_grad)  # type: ignore[arg-type]
    return x_grad


alias("index_select", "gather")


@lowers(
    gather, "index_select", shape=lambda x, index, axis: with_sizes(x.shape, axis, *index.shape[:1])
)
def _gather(op: str, x: Operand, index: Operand, *, axis: int = 0) -> Any:
    checks.require_integers(op, "index", index)
    if not x.ndim:
        raise InvalidArgument(f"{op}: a 0-d tensor has no axis to take elements along.")
    if op == "gather" and index.shape[1:] == (1,):
        return Call(op, x, Call("squeeze", index, axis=1), axis=axis)
    if op != "gather" or index.ndim:
        checks.require_rank(op, "index", index, ["count"])
    return {"axis": checks.axis_of(op, axis, x.ndim)}


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def take_along_axis(x: Array, index: Array, *, axis: int) -> Array:
    check_index("take_along_axis", index, axis, x.shape[axis])
    return x[along_axis(index, axis)]


@lowers(take_along_axis, shape=lambda x, index, axis: index.shape)
def _take_along_axis(op: str, x: Operand, index: Operand, *, axis: int) -> Any:
    checks.require_integers(op, "index", index)
    checks.require_rank(op, "index", index, ["size"] * max(x.ndim, 1))
    axis = checks.axis_of(op, axis, x.ndim)
    if not x.ndim or any(i != axis and index.shape[i] > size for i, size in enumerate(x.shape)):
        raise unsuitable(op, index, x)
    return {"axis": axis}


@gradient(take_along_axis, error=[SUMS])
def take_along_axis_grad(index: Array, out_grad: Array, *, x_shape: Shape, axis: int) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    np.add.at(x_grad, along_axis(index, axis), out_grad)
    return x_grad


def along_axis(index: Array, axis: int) -> tuple[Array, ...]:
    grid = np.indices(index.shape, sparse=True)
    return (*grid[:axis], index, *grid[axis + 1 :])


alias("index_sample", "take_along_axis")


@lowers("index_sample", shape=lambda x, index: index.shape)
def _index_sample(op: str, x: Operand, index: Operand) -> Any:
    rows, _ = checks.require_rank(op, "x", x, ["rows", "columns"])
    checks.require_shape(op, "index", index, (rows, *index.shape[-1:]))
    return _take_along_axis(op, x, index, axis=1)


@kernel([int32, int64])
def one_hot(x: Array, *, classes: int) -> Array:
    if (bad := first_outside(x, 0, classes)) is not None:
        raise InvalidArgument(f"one_hot: label {bad} is outside the {classes} classes.")
    return (x[..., None] == np.arange(classes)).astype(np.float32)


@lowers(one_hot, shape=lambda x, num_classes: (*x.shape, num_classes))
def _one_hot(op: str, x: Operand, *, num_classes: int) -> Any:
    checks.require_integers(op, "x", x)
    return {"classes": checks.positive(op, "num_classes", num_classes)}


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True)
def gather_nd(x: Array, index: Array) -> Array:
    """The last axis of ``index`` holds coordinates along the leading axes of ``x``."""
    return x[coordinates_in("gather_nd", index, x.shape)].copy()


@lowers(gather_nd, shape=lambda x, index: (*index.shape[:-1], *x.shape[index.shape[-1] :]))
def _gather_nd(op: str, x: Operand, index: Operand) -> Any:
    checks.require_integers(op, "index", index)
    if not index.ndim or not 0 < index.shape[-1] <= x.ndim:
        raise unsuitable(op, index, x)
    return {}


@gradient(gather_nd, error=[SUMS])
def gather_nd_grad(index: Array, out_grad: Array, *, x_shape: Shape) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    np.add.at(x_grad, coordinates_in("gather_nd", index, x_shape), out_grad)
    return x_grad


@kernel(ALL_DTYPES, as_is=("index",), only_moves=True, auto_cast=False)
def index_put(x: Array, index: Array, value: Array) -> Array:
    return set_value_with_tensor(x, value, index=coordinates_in("index_put", index, x.shape))


@lowers(index_put, shape=like_first)
def _index_put(op: str, x: Operand, *others: Operand, accumulate: Literal[False] = False) -> Any:
    """``others`` is a mask or integers for each leading axis, and last the value."""
    *indices, value = others
    if any(index.dtype is bool_ for index in indices):
        positions = [_columns(index) if index.dtype is bool_ else index for index in indices]
        return Call(op, x, *positions, value)
    if not 0 < len(indices) <= x.ndim:
        raise InvalidArgument(
            f"{op}: {len(indices)} indices do not suit the shape {list(x.shape)}."
        )
    chosen = checks.broadcast(op, *(index.shape for index in indices))
    alike = [Call("cast", Call("expand", index, shape=chosen), dtype=int64) for index in indices]
    target = (*chosen, *x.shape[len(indices) :])
    return Launch({}, [x, Call("stack", *alike, axis=-1), fitted(value, target)])


def _columns(mask: Operand) -> Call:
    return Call("unbind", Call("nonzero", Call("reshape", mask, shape=mask.shape or [1])), axis=1)


@gradient(index_put, error=[SUMS])
def index_put_grad(index: Array, out_grad: Array, *, value_shape: Shape) -> tuple[Array, Array]:
    coordinates = coordinates_in("index_put", index, out_grad.shape)
    return set_value_grad(out_grad, value_shape=value_shape, index=coordinates)


# Paddle gives the next three kernels strides and offsets in bytes, and no file names them. Here
# each of the `indices` belongs to one of the `axes` of `x[view]`, and NumPy's rules do the rest.
@kernel(ALL_DTYPES, as_is=("indices",), only_moves=True, in_files=False)
def index_elementwise_get(x: Array, *indices: Array, axes: Shape) -> Array:
    return x[_by_axis(x.shape, indices, axes)]


@gradient(index_elementwise_get, error=[SUMS])
def index_elementwise_get_grad(
    out_grad: Array, *indices: Array, x_shape: Shape, axes: Shape
) -> Array:
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    np.add.at(x_grad, _by_axis(x_shape, indices, axes), out_grad)
    return x_grad


@kernel(ALL_DTYPES, as_is=("indices",), only_moves=True, auto_cast=False, in_files=False)
def index_elementwise_put_with_tensor(
    x: Array, value: Array, *indices: Array, view: Index, axes: Shape
) -> Array:
    out = x.copy()
    part = out[*view, ...]
    part[_by_axis(part.shape, indices, axes)] = value
    return out


@gradient(index_elementwise_put_with_tensor, error=[SUMS])
def index_elementwise_put_with_tensor_grad(
    out_grad: Array, *indices: Array, value_shape: Shape, view: Index, axes: Shape
) -> tuple[Array, Array]:
    x_grad = index_elementwise_put_grad(out_grad, *indices, view=view, axes=axes)
    chosen = index_elementwise_get(out_grad[*view, ...], *indices, axes=axes)
    return x_grad, unbroadcast(chosen, value_shape)


@kernel(ALL_DTYPES, as_is=("indices",), only_moves=True, auto_cast=False, in_files=False)
def index_elementwise_put(
    x: Array, *indices: Array, value: float, view: Index, axes: Shape
) -> Array:
    number = np.asarray(value).astype(x.dtype)
    return index_elementwise_put_with_tensor(x, number, *indices, view=view, axes=axes)


@gradient(index_elementwise_put)
def index_elementwise_put_grad(out_grad: Array, *indices: Array, view: Index, axes: Shape) -> Array:
    return index_elementwise_put(out_grad, *indices, value=0, view=view, axes=axes)


def _by_axis(shape: Shape, indices: Sequence[Array], axes: Shape) -> Index:
    index: list[Any] = [slice(None)] * len(shape)
    for axis, positions in zip(axes, indices, strict=True):
        check_index("index", positions, axis, shape[axis])
        index[axis] = positions
    return tuple(index)


def unsuitable(op: str, index: Operand, x: Operand) -> InvalidArgument:
    return InvalidArgument(
        f"{op}: an index of shape {list(index.shape)} does not suit {list(x.shape)}."
    )


def first_outside(values: Array, low: int, high: int) -> int | None:
    """The first of ``values`` that is not in ``range(low, high)``."""
    outside = values[(values < low) | (values >= high)]
    return int(outside[0]) if outside.size else None


def check_index(op: str, index: Array, axis: int, size: int) -> None:
    if (bad := first_outside(index, -size, size)) is not None:
        raise OutOfRange(f"{op}: index {bad} is outside axis {axis}, which has size {size}.")


def coordinates_in(op: str, index: Array, shape: Shape) -> tuple[Array, ...]:
    coordinates = tuple(index[..., axis] for axis in range(index.shape[-1]))
    for axis, along_axis in enumerate(coordinates):
        check_index(op, along_axis, axis, shape[axis])
    return coordinates
