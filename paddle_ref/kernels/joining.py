"""Kernels that join several tensors into one, or split one into several."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, gradient_is, kernel
from paddle_ref.kernels.lowering import Ints, Operand, lowers
from paddle_ref.kernels.shapes import is_known, with_sizes


@kernel(ALL_DTYPES, only_moves=True)
def concat(*xs: Array, axis: int) -> Array:
    return np.concatenate(xs, axis)


def _concat_shape(*xs: Operand, axis: int) -> Shape:
    shape = tuple(
        next(filter(is_known, sizes), sizes[0])
        for sizes in zip(*(x.shape for x in xs), strict=True)
    )
    return with_sizes(shape, axis, sum(x.shape[axis] for x in xs))


@lowers(concat, shape=_concat_shape)
def _concat(op: str, first: Operand, *others: Operand, axis: int = 0) -> Any:
    xs = (first, *others)
    if not all(x.ndim for x in xs):
        raise InvalidArgument(f"{op}: a 0-d tensor has no axis to join along. Use stack.")
    axis = checks.axis_of(op, axis, first.ndim)
    _require_alike(
        op, xs, {(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in xs}, f" outside axis {axis}"
    )
    return {"axis": axis}


@gradient(concat)
def concat_grad(out_grad: Array, *, xs_shape: list[Shape], axis: int) -> tuple[Array, ...]:
    return split(out_grad, sizes=tuple(shape[axis] for shape in xs_shape), axis=axis)


@kernel(ALL_DTYPES, only_moves=True)
def stack(*xs: Array, axis: int) -> Array:
    return np.stack(xs, axis)


def _stack_shape(*xs: Operand, axis: int) -> Shape:
    axis = range(xs[0].ndim + 1)[axis]
    return (*xs[0].shape[:axis], len(xs), *xs[0].shape[axis:])


@lowers(stack, shape=_stack_shape)
def _stack(op: str, first: Operand, *others: Operand, axis: int = 0) -> Any:
    _require_alike(op, (first, *others), {x.shape for x in (first, *others)})
    return {"axis": checks.axis_of(op, axis, first.ndim + 1)}


@gradient(stack)
def stack_grad(out_grad: Array, *, axis: int) -> tuple[Array, ...]:
    return tuple(part.copy() for part in np.moveaxis(out_grad, axis, 0))


def _require_alike(op: str, xs: Sequence[Operand], kinds: set[Any], where: str = "") -> None:
    checks.same_dtype(op, xs)
    if len(kinds) > 1:
        shapes = ", ".join(dict.fromkeys(str(list(x.shape)) for x in xs))
        raise InvalidArgument(f"{op}: the shapes {shapes} differ{where}.")


@kernel(ALL_DTYPES, only_moves=True, listed=True)
def split(x: Array, *, sizes: Shape, axis: int) -> tuple[Array, ...]:
    return tuple(part.copy() for part in np.split(x, [*itertools.accumulate(sizes)][:-1], axis))


def _split_shapes(x: Operand, *, sections: Ints, axis: int) -> list[Shape]:
    rest = x.shape[axis] - (sum(sections) + 1)
    return [with_sizes(x.shape, axis, rest if size == -1 else size) for size in sections]


@lowers(split, shape=_split_shapes)
def _split(op: str, x: Operand, *, sections: Ints, axis: int = 0) -> Any:
    """One of the ``sections`` may be -1, for the rest."""
    axis = checks.axis_of(op, axis, x.ndim)
    is_clear = x.ndim and sections.count(-1) < 2
    shapes = _split_shapes(x, sections=sections, axis=axis) if is_clear else []
    sizes = tuple(shape[axis] for shape in shapes)
    if not sizes or min(sizes) < 0 or sum(sizes) != x.shape[axis]:
        raise _cannot_split(x, axis, list(sections))
    return {"sizes": sizes, "axis": axis}


@kernel(ALL_DTYPES, only_moves=True, listed=True)
def split_with_num(x: Array, *, sizes: Shape, axis: int) -> tuple[Array, ...]:
    return split(x, sizes=sizes, axis=axis)


@lowers(
    split_with_num,
    shape=lambda x, num, axis: [with_sizes(x.shape, axis, x.shape[axis] // num)] * num,
)
def _split_with_num(op: str, x: Operand, *, num: int, axis: int = 0) -> Any:
    axis = checks.axis_of(op, axis, x.ndim)
    if not x.ndim or num < 1 or x.shape[axis] % num:
        raise _cannot_split(x, axis, num)
    return {"sizes": (x.shape[axis] // num,) * num, "axis": axis}


for _op in (split, split_with_num):
    gradient_is(_op, "concat", lambda known: {"axis": known["axis"]})


def _cannot_split(x: Operand, axis: int, parts: Any) -> InvalidArgument:
    return InvalidArgument(
        f"split: axis {axis} of shape {list(x.shape)} cannot be split into {parts}."
    )


@kernel(ALL_DTYPES, only_moves=True, listed=True)
def unstack(x: Array, *, axis: int) -> tuple[Array, ...]:
    return stack_grad(x, axis=axis)


@lowers(unstack, shape=lambda x, axis, num: [with_sizes(x.shape, axis)] * min(num, 2**16))
def _unstack(op: str, x: Operand, *, axis: int = 0, num: int) -> Any:
    axis = checks.axis_of(op, axis, x.ndim)
    if not x.ndim or not 0 < num == x.shape[axis]:
        raise _cannot_split(x, axis, num)
    return {"axis": axis}


@gradient(unstack)
def unstack_grad(*out_grad: Array, axis: int) -> Array:
    return stack(*out_grad, axis=axis)
