"""Argument checks that many ops share. They run before NumPy, so that errors name the op."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from paddle_ref.core.dtype import DType, holds
from paddle_ref.core.errors import InvalidArgument, NotATensor, OutOfRange, Unimplemented, unknown

Shape = tuple[int, ...]
MOST_ELEMENTS = 2**59  # beyond this, a size in bytes no longer fits 63 bits
_SEQUENCES = (list, tuple, range)


class Shaped:
    """Anything with a shape and a dtype: a tensor, or the description that a lowering gets."""

    __slots__ = ()
    shape: Any
    dtype: Any


def shape_of(op: str, x: Any) -> Shape:
    """The shape of an argument that has to be a tensor."""
    return tuple(tensor(op, x).shape)


def tensor(op: str, x: Any) -> Any:
    if not isinstance(x, Shaped):
        raise NotATensor(f"{op}: expected a Tensor, got {type(x).__name__}. Use to_tensor first.")
    return x


def integer(op: str, name: str, value: Any) -> int:
    if isinstance(value, Shaped) and value.dtype.kind == "int" and math.prod(value.shape) == 1:
        value = value.item()  # type: ignore[attr-defined]
    if value.__class__ is int:  # a traced size also reports `int` as its `__class__`
        return value
    try:
        return operator.index(value)
    except TypeError:
        raise NotATensor(f"{op}: {name} must be an integer, but it is {value!r}.") from None


def integers(op: str, name: str, values: Any) -> Shape:
    """One integer or several, each of which may be a tensor."""
    return tuple([n if type(n) is int else integer(op, name, n) for n in _entries(values)])


def numbers(op: str, name: str, values: Any) -> tuple[Any, ...]:
    return tuple([number(op, name, value) for value in _entries(values)])


def _entries(values: Any) -> Sequence[Any]:
    if hasattr(type(values), "tolist"):
        values = values.tolist()
    return values if isinstance(values, _SEQUENCES) else [values]


def listed(given: Any) -> list[Any]:
    """One thing or several, as a list."""
    return list(given) if isinstance(given, list | tuple | set) else [given]


def number(op: str, name: str, value: Any) -> Any:
    """A Python number, from one of NumPy's or from a tensor with one element."""
    if type(value) in (int, float):
        return value
    if hasattr(type(value), "item") and value.size == 1:
        value = value.item()
    if not isinstance(value, int | float):
        raise NotATensor(f"{op}: {name} must be a number, but it is {value!r}.")
    return value


def storable(op: str, number: Any, dtype: DType) -> Any:
    """Reject a number that ``dtype`` cannot hold. Paddle would silently wrap it around, so that 256
    would become 0 in uint8.
    """
    if not holds(dtype, number):
        raise InvalidArgument(f"{op}: {number} is outside the range of {dtype.name}. Use astype.")
    return number


def new_shape(op: str, shape: Any) -> Shape:
    sizes = integers(op, "shape", shape)
    if min(sizes, default=0) < 0:
        raise InvalidArgument(f"{op}: the shape {list(sizes)} has a negative size.")
    if math.prod(sizes) > MOST_ELEMENTS:
        raise InvalidArgument(f"{op}: the shape {list(sizes)} has too many elements.")
    return sizes


def counts(op: str, name: str, values: Any) -> Shape:
    """One integer or several, each of which says how many there are of something."""
    found = integers(op, name, values)
    for each in found:
        if not 0 <= each <= MOST_ELEMENTS:
            raise InvalidArgument(f"{op}: {name} must be from 0 to {MOST_ELEMENTS}, not {each}.")
    return found


def axis_of(op: str, axis: Any, ndim: int) -> int:
    """``axis``, counted from the front. As in Paddle, a 0-d tensor accepts 0 and -1."""
    axis, count = integer(op, "axis", axis), max(ndim, 1)
    if not -count <= axis < count:
        raise InvalidArgument(f"{op}: axis {axis} is outside a tensor with {ndim} dimensions.")
    return axis % count


def axes_of(op: str, axis: Any, ndim: int) -> Shape:
    """The axes of a reduction. None, or an empty list, means all."""
    given = () if axis is None else integers(op, "axis", axis)
    axes = tuple(axis_of(op, each, ndim) for each in given)
    if len(set(axes)) < len(axes):
        raise InvalidArgument(f"{op}: axis {list(given)} names a dimension twice.")
    return axes if axes and ndim else tuple(range(ndim))


def index_in(index: int, axis: int, size: int) -> int:
    if not -size <= index < size:
        raise OutOfRange(f"Index {index} is outside axis {axis}, which has size {size}.")
    return index


def broadcast(op: str, *shapes: Shape) -> Shape:
    sizes = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(sizes) - len(shape)):
            if (joint := _joint_size(sizes[axis], size)) is None:
                shown = " and ".join(str(list(shape)) for shape in shapes)
                raise InvalidArgument(f"{op}: the shapes {shown} cannot be broadcast together.")
            sizes[axis] = joint
    return tuple(sizes)


def _joint_size(a: int, b: int) -> int | None:
    """The broadcast of two sizes, or ``None`` if they do not match.

    The value of a traced size is never read, so the result is right for any value.
    """
    if type(a) is not int:
        a, b = b, a
    if type(a) is not int:
        return a if a is b else a + (a == 1) * (b - 1)
    if a == 1 or type(b) is not int:
        return b if a == 1 else a
    return a if b in (1, a) else None


def is_same_size(a: int, b: int) -> bool:
    """Whether two sizes are certain to be equal, even if they are traced."""
    return a is b or (type(a) is type(b) is int and a == b)


def same_dtype(op: str, tensors: Sequence[Shaped]) -> None:
    names = {each.dtype.name: None for each in tensors}
    if len(names) > 1:
        raise InvalidArgument(
            f"{op}: the inputs must have one dtype, but are {' and '.join(names)}. Use astype."
        )


def require_integers(op: str, name: str, x: Shaped) -> None:
    if tensor(op, x).dtype.kind != "int":
        raise InvalidArgument(f"{op}: {name} must hold integers, but it is {x.dtype.name}.")


def require_mask(op: str, name: str, x: Shaped) -> None:
    if tensor(op, x).dtype.kind != "bool":
        raise InvalidArgument(f"{op}: {name} must be bool, not {x.dtype.name}.")


def require_rank(op: str, name: str, x: Shaped, axes: Sequence[str]) -> Shape:
    return with_rank(op, name, shape_of(op, x), axes)


def with_rank(op: str, name: str, shape: Shape, axes: Sequence[str]) -> Shape:
    if len(shape) != len(axes):
        raise InvalidArgument(
            f"{op}: {name} must have the shape [{', '.join(axes)}], but it has {list(shape)}."
        )
    return shape


def require_shape(op: str, name: str, x: Shaped, shape: Shape) -> None:
    if shape_of(op, x) != shape:
        raise InvalidArgument(
            f"{op}: {name} must have the shape {list(shape)}, but it has {list(x.shape)}."
        )


def positive(op: str, name: str, value: Any) -> int:
    if integer(op, name, value) < 1:
        raise InvalidArgument(f"{op}: {name} must be at least 1, but it is {value}.")
    return int(value)


def one_of(op: str, name: str, value: Any, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InvalidArgument(f"{op}: {unknown(name, value, choices)}")
    return value


def left_at_default(op: str, **is_default: bool) -> None:
    """Refuse each argument that would change the result and that we do not implement."""
    if changed := [name for name, unchanged in is_default.items() if not unchanged]:
        raise Unimplemented(f"{op}: paddle_ref does not implement the argument {changed[0]}.")
