"""Changing shapes, joining and splitting. Whatever can be a view is one."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor, shape_of


def reshape(x: Tensor, shape: Any, *more: int, name: str | None = None) -> Tensor:
    """In ``shape``, -1 stands for whatever is left, and 0 keeps that axis as it is."""
    old = shape_of("reshape", x)
    asked = checks.integers("reshape", "shape", (shape, *more) if more else shape)
    new = list(asked)
    if x.size or -1 in new:
        new = [old[i] if size == 0 and i < len(old) else size for i, size in enumerate(new)]
    if new.count(-1) == 1 and (rest := -math.prod(new)) > 0:
        new[new.index(-1)] = x.size // rest
    if min(new, default=0) < 0 or math.prod(new) != x.size:
        raise InvalidArgument(
            f"reshape: the {x.size} elements of shape {x.shape} do not fit {list(asked)}."
        )
    return apply("reshape", x, shape=tuple(new))


def transpose(x: Tensor, perm: Any, *more: int, name: str | None = None) -> Tensor:
    """Reorder all axes by ``perm``, or swap two that are given as separate numbers."""
    ndim = len(shape_of("transpose", x))
    given = checks.integers("transpose", "perm", (perm, *more) if more else perm)
    order = [checks.axis_of("transpose", axis, ndim) for axis in given]
    if len(more) == 1:
        a, b = order
        order = [{a: b, b: a}.get(axis, axis) for axis in range(ndim)]
    if sorted(order) != list(range(ndim)):
        raise InvalidArgument(f"transpose: perm {list(given)} must name each of {ndim} axes once.")
    return apply("transpose", x, perm=tuple(order))


def matrix_transpose(x: Tensor, name: str | None = None) -> Tensor:
    return transpose(x, -2, -1)


def flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1, name: str | None = None) -> Tensor:
    ndim = len(shape_of("flatten", x))
    start, stop = (checks.axis_of("flatten", axis, ndim) for axis in (start_axis, stop_axis))
    if start > stop:
        raise InvalidArgument(f"flatten: start_axis {start_axis} is after stop_axis {stop_axis}.")
    return apply("flatten", x, start=start, stop=stop)


def squeeze(x: Tensor, axis: Any = None, name: str | None = None) -> Tensor:
    shape = shape_of("squeeze", x)
    axes = checks.axes_of("squeeze", axis, len(shape))
    return apply("squeeze", x, axes=tuple(axis for axis in axes if shape[axis] == 1))


def unsqueeze(x: Tensor, axis: Any, name: str | None = None) -> Tensor:
    """Several axes are inserted one after the other."""
    is_new = [False] * len(shape_of("unsqueeze", x))
    for each in checks.integers("unsqueeze", "axis", axis):
        is_new.insert(checks.axis_of("unsqueeze", each, len(is_new) + 1), True)
    return apply("unsqueeze", x, axes=tuple(i for i, new in enumerate(is_new) if new))


def concat(x: Sequence[Tensor], axis: Any = 0, name: str | None = None) -> Tensor:
    shapes = _shapes("concat", x)
    if () in shapes:
        raise InvalidArgument("concat: a 0-d tensor has no axis to join along. Use stack.")
    axis = checks.axis_of("concat", axis, len(shapes[0]))
    if len({(len(shape), shape[:axis], shape[axis + 1 :]) for shape in shapes}) > 1:
        raise InvalidArgument(f"concat: {_listed(shapes)} differ outside axis {axis}.")
    return apply("concat", *x, axis=axis)


def stack(x: Sequence[Tensor], axis: int = 0, name: str | None = None) -> Tensor:
    shapes = _shapes("stack", x)
    if len(set(shapes)) > 1:
        raise InvalidArgument(f"stack: {_listed(shapes)} differ.")
    return apply("stack", *x, axis=checks.axis_of("stack", axis, len(shapes[0]) + 1))


def split(x: Tensor, num_or_sections: Any, axis: Any = 0, name: str | None = None) -> list[Tensor]:
    """Equal parts, or parts of the given sizes, of which one may be -1. Each is a copy."""
    axis, sizes = split_sizes(x, num_or_sections, axis)
    seams = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    views = [apply("slice", x, index=(*[slice(None)] * axis, slice(*seam))) for seam in seams]
    return [apply("assign", view) for view in views]


def split_sizes(x: Tensor, num_or_sections: Any, axis: Any) -> tuple[int, list[int]]:
    shape = shape_of("split", x) or (0,)
    axis = checks.axis_of("split", axis, x.ndim)
    sizes = list(checks.integers("split", "num_or_sections", num_or_sections))
    if not isinstance(num_or_sections, list | tuple):
        count = sizes[0]
        is_even = count > 0 and shape[axis] % count == 0
        sizes = [shape[axis] // count] * count if is_even else []
    elif sizes.count(-1) == 1:
        sizes[sizes.index(-1)] = shape[axis] - (sum(sizes) + 1)
    if not x.ndim or not sizes or min(sizes) < 0 or sum(sizes) != shape[axis]:
        raise InvalidArgument(
            f"split: axis {axis} of shape {x.shape} cannot be split into {num_or_sections}."
        )
    return axis, sizes


def chunk(x: Tensor, chunks: int, axis: Any = 0, name: str | None = None) -> list[Tensor]:
    return split(x, chunks, axis)


def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    axis = checks.axis_of("unbind", axis, len(shape_of("unbind", input)))
    return [
        apply("slice", input, index=(*[slice(None)] * axis, i)) for i in range(input.shape[axis])
    ]


def t(input: Tensor, name: str | None = None) -> Tensor:
    if len(shape_of("t", input)) > 2:
        raise InvalidArgument(f"t: the shape {input.shape} has more than two axes. Use transpose.")
    return matrix_transpose(input) if input.ndim == 2 else input


def _shapes(op: str, tensors: Sequence[Tensor]) -> list[tuple[int, ...]]:
    if not isinstance(tensors, list | tuple) or not tensors:
        raise InvalidArgument(f"{op}: x must be a list of at least one tensor.")
    shapes = [shape_of(op, tensor) for tensor in tensors]
    checks.same_dtype(op, tensors)
    return shapes


def _listed(shapes: Sequence[tuple[int, ...]]) -> str:
    return "the shapes " + ", ".join(str(list(shape)) for shape in dict.fromkeys(shapes))
