"""Changing shapes, joining and splitting. Many of these ops return views."""

from collections.abc import Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply, apply_inner
from paddle_ref.eager.tensor import Tensor


def reshape(x: Tensor, shape: Any, *more: int, name: str | None = None) -> Tensor:
    """The same elements with another shape. In ``shape``, -1 stands for the size that is left, and
    0 keeps the size of that axis.
    """
    shape, old = (shape, *more) if more else shape, checks.tensor("reshape", x)._dense.shape
    is_plain = isinstance(shape, list | tuple) and all(type(size) is int for size in shape)
    return (apply_inner if is_plain and tuple(shape) == old else apply)("reshape", x, shape=shape)


def view(x: Tensor, shape: Any, *more: int, name: str | None = None) -> Tensor:
    """The same elements with another shape. It shares the memory of ``x`` if the strides allow."""
    return apply("view_shape", x, dims=(shape, *more) if more else shape)


def transpose(x: Tensor, perm: Any, *more: int, name: str | None = None) -> Tensor:
    """Reorder all axes by ``perm``, or swap two that are given as separate numbers."""
    if len(more) != 1:
        return apply("transpose", x, perm=(perm, *more) if more else perm)
    ndim = checks.tensor("transpose", x).ndim
    a, b = (checks.axis_of("transpose", axis, ndim) for axis in (perm, *more))
    return apply("transpose", x, perm=[{a: b, b: a}.get(axis, axis) for axis in range(ndim)])


def matrix_transpose(x: Tensor, name: str | None = None) -> Tensor:
    """The tensor with its last two axes swapped."""
    return transpose(x, -2, -1)


def reversed_axes(x: Tensor) -> Tensor:
    """The tensor with all its axes in reverse order."""
    return (apply if x.ndim > 1 else apply_inner)("transpose", x, perm=range(x.ndim)[::-1])


def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
    """Merge the axes from ``start_axis`` up to and including ``stop_axis`` into one axis."""
    return apply("flatten", x, start_axis=start_axis, stop_axis=stop_axis)


def squeeze(x: Tensor, axis: Any = None, name: str | None = None) -> Tensor:
    """Remove the axes of size 1: all of them, or only those that ``axis`` names."""
    return apply("squeeze", x, axis=() if axis is None else axis)


def unsqueeze(x: Tensor, axis: Any, name: str | None = None) -> Tensor:
    """Insert an axis of size 1. Several axes are inserted one after the other."""
    return apply("unsqueeze", x, axis=axis)


def concat(x: Sequence[Tensor], axis: Any = 0, name: str | None = None) -> Tensor:
    """Join tensors along an existing axis. Their other axes must have equal sizes."""
    return apply("concat", *_members("concat", x), axis=axis)


def stack(x: Sequence[Tensor], axis: int = 0, name: str | None = None) -> Tensor:
    """Join tensors of the same shape along a new axis."""
    return apply("stack", *_members("stack", x), axis=axis)


def split(x: Tensor, num_or_sections: Any, axis: Any = 0, name: str | None = None) -> list[Tensor]:
    """Equal parts, or parts of the given sizes, of which one may be -1. Each is a copy."""
    if isinstance(num_or_sections, list | tuple):
        return apply("split", x, sections=num_or_sections, axis=axis)
    return apply("split_with_num", x, num=num_or_sections, axis=axis)


def chunk(x: Tensor, chunks: int, axis: Any = 0, name: str | None = None) -> list[Tensor]:
    """Split a tensor into the given number of equal parts along an axis."""
    return split(x, chunks, axis)


def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    """A view of each slice along an axis."""
    shape = checks.shape_of("unbind", input)
    is_empty = shape and shape[checks.axis_of("unbind", axis, len(shape))] == 0
    return [] if is_empty else apply("unbind", input, axis=axis)


def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """The reverse of ``stack``: a copy of each slice along an axis."""
    size = (checks.shape_of("unstack", x) or (1,))[checks.axis_of("unstack", axis, x.ndim)]
    return [] if size == 0 else apply("unstack", x, axis=axis, num=size if num is None else num)


def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix. A tensor with fewer than two axes is returned unchanged."""
    if checks.tensor("t", input).ndim > 2:
        raise InvalidArgument(f"t: the shape {input.shape} has more than two axes. Use transpose.")
    return matrix_transpose(input) if input.ndim == 2 else input


def _members(op: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    if not isinstance(tensors, list | tuple) or not tensors:
        raise InvalidArgument(f"{op}: x must be a list of at least one tensor.")
    return [checks.tensor(op, tensor) for tensor in tensors]
