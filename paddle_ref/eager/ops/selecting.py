"""Choosing elements by a tensor of positions, or by a mask."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import bool_
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.ops.creation import as_type, to_tensor
from paddle_ref.eager.promotion import is_number
from paddle_ref.eager.tensor import Tensor


def gather(x: Tensor, index: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """The slices of ``x`` at the positions ``index`` along ``axis``, which is 0 by default."""
    if isinstance(index, int) and isinstance(axis, Tensor):  # the form `gather(x, dim, index)`
        return take_along_axis(x, axis, index, broadcast=False)
    return apply("gather", x, index, axis=0 if axis is None else axis)


def index_select(x: Tensor, index: Tensor, axis: int = 0, name: str | None = None) -> Tensor:
    """The slices of ``x`` along ``axis`` at the positions that the vector ``index`` lists."""
    return apply("index_select", x, index, axis=axis)


def gather_nd(x: Tensor, index: Tensor, name: str | None = None) -> Tensor:
    """The elements or slices at the coordinates that the last axis of ``index`` holds."""
    return apply("gather_nd", x, index)


def index_sample(x: Tensor, index: Tensor) -> Tensor:
    """From each row of a matrix, the columns that the same row of ``index`` names."""
    return apply("index_sample", x, index)


def take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True) -> Tensor:
    """Pick the elements at ``indices`` along ``axis``. With ``broadcast``, the two tensors are
    first given the same size along every other axis.
    """
    op = "take_along_axis"
    checks.require_rank(op, "indices", indices, ["size"] * checks.tensor(op, arr).ndim)
    if broadcast and arr.ndim:
        axis = checks.axis_of(op, axis, arr.ndim)
        pairs = enumerate(zip(arr.shape, indices.shape, strict=True))
        shape = [-1 if i == axis else checks.broadcast(op, (a,), (b,))[0] for i, (a, b) in pairs]
        arr, indices = arr.expand(shape), indices.expand(shape)
    return apply(op, arr, indices, axis=axis)


def slice_(input: Tensor, axes: Any, starts: Any, ends: Any) -> Tensor:
    """The part of a tensor from ``starts`` up to but not including ``ends``, along ``axes``."""
    return apply(
        "slice", input, axes=checks.integers("slice", "axes", axes), starts=starts, ends=ends
    )


def strided_slice(
    x: Tensor, axes: Any, starts: Any, ends: Any, strides: Any, name: str | None = None
) -> Tensor:
    """``x[start:end:stride]`` along each of ``axes``."""
    axes = checks.integers("strided_slice", "axes", axes)
    return apply("strided_slice", x, axes=axes, starts=starts, ends=ends, strides=strides)


def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    """The coordinates of the elements that are not zero, with one row for each."""
    coordinates = apply("nonzero", x)
    return tuple(coordinates[:, axis] for axis in range(x.ndim)) if as_tuple else coordinates


def masked_select(x: Tensor, mask: Tensor, name: str | None = None) -> Tensor:
    """The elements for which ``mask`` is true, as a vector."""
    return apply("masked_select", x, mask)


def masked_fill(x: Tensor, mask: Tensor, value: Any, name: str | None = None) -> Tensor:
    """A copy of ``x`` that holds ``value`` wherever ``mask`` is true."""
    op = "masked_fill"
    return filled_where(checks.tensor(op, x), checks.tensor(op, mask).cast(bool_), value)


def filled_where(x: Tensor, mask: Tensor, value: Any) -> Tensor:
    if is_number(value):
        number = checks.storable("masked_fill", value, x.dtype)
        value = create("full", x.place, shape=(), value=number, dtype=x.dtype)
    value = value if isinstance(value, Tensor) else to_tensor(value, x.dtype, x.place)
    return as_type(apply("masked_fill", x, mask, as_type(value, x.dtype)), x.dtype)
