"""Kernels that write values to the positions that a tensor of integers names."""

import math
from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import NUMBERS
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.indexing import along_axis, check_index, coordinates_in, unsuitable
from paddle_ref.kernels.lowering import Call, Ints, Operand, lowers
from paddle_ref.kernels.shapes import like_first
from paddle_ref.kernels.windows import pair


@kernel(NUMBERS, as_is=("index",), shape=like_first, error=[SUMS])
def scatter(x: Array, index: Array, updates: Array, *, overwrite: bool) -> Array:
    """A row that ``index`` names twice gets the last update, or without ``overwrite`` their sum."""
    check_index("scatter", index, 0, len(x))
    out = x.copy()
    out[index] = updates[: len(index)] if overwrite else 0
    if not overwrite:
        np.add.at(out, index, updates[: len(index)])
    return out


@lowers(scatter)
def _scatter(
    op: str, x: Operand, index: Operand, updates: Operand, *, overwrite: bool = True
) -> Any:
    checks.require_integers(op, "index", index)
    if not index.ndim:
        one_row = [Call("unsqueeze", each, axis=[0]) for each in (index, updates)]
        return Call(op, x, *one_row, overwrite=overwrite)
    if index.shape[1:] == (1,):
        return Call(op, x, Call("squeeze", index, axis=[1]), updates, overwrite=overwrite)
    (count,) = checks.require_rank(op, "index", index, ["count"])
    if not x.ndim or not updates.ndim or updates.shape[0] < count:
        raise InvalidArgument(f"{op}: x needs rows, and updates a row for each of {count} indices.")
    checks.require_shape(op, "updates", updates, (updates.shape[0], *x.shape[1:]))
    checks.same_dtype(op, [x, updates])
    return {"overwrite": overwrite}


@gradient(scatter)
def scatter_grad(index: Array, out_grad: Array, *, updates_shape: Shape) -> tuple[Array, Array]:
    """As in Paddle, an update gets the gradient of its row even if a later one replaced it."""
    x_grad, updates_grad = out_grad.copy(), np.zeros(updates_shape, out_grad.dtype, like=out_grad)
    x_grad[index] = 0
    updates_grad[: len(index)] = out_grad[index]
    return x_grad, updates_grad


@kernel(NUMBERS, as_is=("index",), shape=like_first, error=[SUMS])
def scatter_nd_add(x: Array, index: Array, updates: Array) -> Array:
    out = x.copy()
    np.add.at(out, coordinates_in("scatter_nd_add", index, x.shape), updates)
    return out


@lowers(scatter_nd_add)
def _scatter_nd_add(op: str, x: Operand, index: Operand, updates: Operand) -> Any:
    checks.require_integers(op, "index", index)
    if not index.ndim or not 0 < index.shape[-1] <= x.ndim:
        raise unsuitable(op, index, x)
    checks.require_shape(op, "updates", updates, (*index.shape[:-1], *x.shape[index.shape[-1] :]))
    checks.same_dtype(op, [x, updates])
    return {}


@gradient(scatter_nd_add)
def scatter_nd_add_grad(index: Array, out_grad: Array) -> tuple[Array, Array]:
    chosen = out_grad[coordinates_in("scatter_nd_add", index, out_grad.shape)]
    return out_grad.copy(), chosen.copy()


@kernel(as_is=("indices",), only_moves=True)
def unpool(x: Array, indices: Array, *, size: Shape) -> Array:
    """Each maximum of a pooling goes back to where it came from, in an image of zeros."""
    check_index("max_unpool2d", indices, 2, math.prod(size))
    out, rows = np.zeros((*x.shape[:2], math.prod(size)), x.dtype), _by_channel(indices)
    np.put_along_axis(out, rows, _by_channel(x), 2)
    return out.reshape(*x.shape[:2], *size)


@lowers(unpool, shape=lambda x, indices, output_size, **_: (*x.shape[:2], *output_size))
def _unpool(
    op: str,
    x: Operand,
    indices: Operand,
    *,
    ksize: Ints,
    strides: Ints,
    padding: Ints,
    output_size: Ints,
    data_format: Literal["NCHW"] = "NCHW",
) -> Any:
    """The window only served to work out ``output_size``."""
    checks.require_shape(op, "indices", indices, checks.require_rank(op, "x", x, "NCHW"))
    checks.require_integers(op, "indices", indices)
    return {"size": pair(op, "output_size", output_size)}


@gradient(unpool)
def unpool_grad(x: Array, indices: Array, out_grad: Array) -> Array:
    return np.take_along_axis(_by_channel(out_grad), _by_channel(indices), 2).reshape(x.shape)


def _by_channel(images: Array) -> Array:
    return images.reshape(*images.shape[:2], math.prod(images.shape[2:]))


Reduce = Literal["assign", "add", "mul", "multiply", "mean", "amax", "amin"]
_COMBINE: dict[str, np.ufunc] = {"add": np.add, "mean": np.add, "mul": np.multiply}
_COMBINE |= {"amax": np.maximum, "amin": np.minimum}


@kernel(NUMBERS, as_is=("index",), shape=like_first, error=[SUMS])
def put_along_axis(
    x: Array, index: Array, values: Array, *, axis: int, reduce: str, include_self: bool
) -> Array:
    check_index("put_along_axis", index, axis, x.shape[axis])
    if reduce == "assign":
        out = x.copy()
        out[along_axis(index, axis)] = values
        return out
    terms, targets, _ = _terms(x, index, values, axis, include_self)
    out = _combined(terms, targets, reduce, x.size)
    if reduce == "mean":
        out = (np.divide if x.dtype.kind == "f" else np.floor_divide)(out, np.bincount(targets))
    return out.astype(x.dtype).reshape(x.shape)


def _terms(
    x: Array, index: Array, values: Array, axis: int, include_self: bool
) -> tuple[Array, Array, Array]:
    """All numbers that take part, their flat positions in the result, and those from ``x``."""
    named = np.arange(x.size).reshape(x.shape)[along_axis(index, axis)].ravel()
    own = np.arange(x.size) if include_self else np.setdiff1d(np.arange(x.size), named)
    return np.concatenate([x.ravel()[own], values.ravel()]), np.concatenate([own, named]), own


def _combined(terms: Array, targets: Array, reduce: str, size: int) -> Array:
    """Each position has at least one term."""
    order = targets.argsort(stable=True)
    return _COMBINE[reduce].reduceat(terms[order], np.searchsorted(targets[order], np.arange(size)))


@lowers(put_along_axis)
def _put_along_axis(
    op: str,
    x: Operand,
    index: Operand,
    values: Operand,
    *,
    axis: int,
    reduce: Reduce = "assign",
    include_self: bool = True,
) -> Any:
    checks.require_integers(op, "indices", index)
    checks.require_rank(op, "indices", index, ["size"] * max(x.ndim, 1))
    axis = checks.axis_of(op, axis, x.ndim)
    if not x.ndim or any(i != axis and index.shape[i] > size for i, size in enumerate(x.shape)):
        raise unsuitable(op, index, x)
    checks.require_shape(op, "values", values, index.shape)
    checks.same_dtype(op, [x, values])
    reduce = "mul" if reduce == "multiply" else reduce
    return {"axis": axis, "reduce": reduce, "include_self": include_self}


@gradient(put_along_axis, first_order_only=True)
def put_along_axis_grad(
    x: Array,
    index: Array,
    values: Array,
    out_grad: Array,
    *,
    axis: int,
    reduce: str,
    include_self: bool,
) -> tuple[Array, Array]:
    terms, targets, own = _terms(x, index, values, axis, include_self)
    grads = (out_grad.ravel()[targets] * _slopes(terms, targets, reduce, x.size)).astype(x.dtype)
    x_grad = np.zeros(math.prod(x.shape), x.dtype)
    x_grad[own] = grads[: len(own)]
    return x_grad.reshape(x.shape), grads[len(own) :].reshape(values.shape)


def _slopes(terms: Array, targets: Array, reduce: str, size: int) -> Array:
    """How much its position in the result changes with each term."""
    if reduce == "assign":  # only the last term of a position counts
        turns = np.arange(len(terms))
        return turns == _combined(turns, targets, "amax", size)[targets]
    if reduce in ("add", "mean"):
        return 1 / np.bincount(targets)[targets] if reduce == "mean" else np.ones_like(terms)
    if reduce == "mul":  # the product of the other terms
        nonzero, zeros = np.where(terms == 0, 1, terms), np.bincount(targets, terms == 0)[targets]
        return _combined(nonzero, targets, "mul", size)[targets] / nonzero * (zeros == (terms == 0))
    wins = terms == _combined(terms, targets, reduce, size)[targets]
    return wins / np.bincount(targets, wins)[targets]
