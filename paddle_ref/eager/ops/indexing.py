"""``x[index]`` and ``x[index] = value``.

Integers, slices and ``None`` make a view. Arrays in the index then pick from it, by NumPy's rules.
Which kernels do that depends on whether strided kernels are in use.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paddle_ref.core import checks, flags
from paddle_ref.core.dtype import bool_, int32, int64
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager import tracing
from paddle_ref.eager.apply import apply, apply_inner, overwrite
from paddle_ref.eager.ops.creation import as_type, to_tensor
from paddle_ref.eager.ops.rearranging import broadcast_together
from paddle_ref.eager.ops.selecting import filled_where, nonzero
from paddle_ref.eager.promotion import is_number
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.slicing import fitted_shape

END = 2**63 - 1  # a bound beyond every axis


@dataclass
class _Index:
    """An index in Paddle's terms. An integer is a slice of one element on a decreased axis."""

    axes: list[int] = field(default_factory=list)
    starts: list[Any] = field(default_factory=list)
    ends: list[Any] = field(default_factory=list)
    steps: list[Any] = field(default_factory=list)
    decrease_axes: list[int] = field(default_factory=list)
    none_axes: list[int] = field(default_factory=list)  # counted with the decreased axes
    basic: list[Any] = field(default_factory=list)  # the same, as NumPy writes it
    arrays: dict[int, Tensor] = field(default_factory=dict)  # by the first axis of the view

    def add_range(self, axis: int, start: Any, end: Any, step: Any) -> None:
        for values, value in zip(
            (self.axes, self.starts, self.ends, self.steps), (axis, start, end, step), strict=True
        ):
            values.append(value)

    def bounds(self) -> dict[str, Any]:
        return {"axes": self.axes, "starts": self.starts, "ends": self.ends}

    def attrs(self) -> dict[str, Any]:
        dropped_and_new = {"decrease_axes": self.decrease_axes, "none_axes": self.none_axes}
        return self.bounds() | {"steps": self.steps} | dropped_and_new


def uses_strides() -> bool:
    """An exported model has no strided kernels."""
    return bool(flags.get("FLAGS_use_stride_kernel")) and not tracing.active


def getitem(x: Tensor, index: Any) -> Tensor:
    parsed = _parse(x, index)
    if not parsed.arrays:
        view = _view(x, parsed)
        return apply_inner("transpose", x, perm=range(x.ndim)) if view is x else view
    first, array = next(iter(parsed.arrays.items()))
    mask = array if len(parsed.arrays) == 1 and array.dtype is bool_ else None
    if mask is not None and mask.ndim == x.ndim + len(parsed.none_axes) - len(parsed.decrease_axes):
        return apply("masked_select", _view(x, parsed), mask)
    if uses_strides():
        _view(x.detach(), parsed)  # Paddle launches the view, but no gradient of it
        with inner_steps():
            view = _view(x, parsed)
        axes, positions = _positions(parsed)
        return apply("index_elementwise_get", view, *positions, axes=axes)
    if mask is not None:
        axes, coordinates = tuple(range(first, first + mask.ndim)), nonzero(mask)
    else:
        axes, positions = _positions(parsed)
        coordinates = (
            apply("stack", *positions, axis=-1) if axes[1:] else positions[0].unsqueeze(-1)
        )
    view = _view(x, parsed)
    op = "gather" if mask is not None and mask.ndim == 1 else "gather_nd"
    picked = apply(op, _reordered(view, _to_front(axes, view.ndim)), coordinates)
    return _reordered(picked, _result_order(axes, coordinates.ndim - 1, picked.ndim))


def setitem(x: Tensor, index: Any, value: Any) -> None:
    parsed = _parse(x, index)
    if isinstance(value, int | np.integer):
        checks.storable("index assignment", value, x.dtype)
    if not is_number(value):
        is_tensor = isinstance(value, Tensor)
        value = as_type(value, x.dtype) if is_tensor else to_tensor(value, x.dtype, x.place)
    if parsed.arrays:
        result = _put(x, parsed, value)
    elif is_number(value):
        result = apply("set_value", x, values=[value], shape=[1], **parsed.attrs())
    else:
        result = apply("set_value_with_tensor", x, value, **parsed.attrs())
    overwrite("index assignment", x, result)


def _view(x: Tensor, index: _Index) -> Tensor:
    if not all(type(step) is int and step == 1 for step in index.steps):
        for axis in index.decrease_axes:
            checks.index_in(index.starts[index.axes.index(axis)], axis, x.shape[axis])
        x = apply("strided_slice", x, **index.bounds(), strides=index.steps)
        x = x.squeeze(index.decrease_axes) if index.decrease_axes else x
    elif index.axes:
        x = apply("slice", x, **index.bounds(), decrease_axis=index.decrease_axes)
    kept = [part for part in index.basic if part is None or isinstance(part, slice)]
    new_axes = [axis for axis, part in enumerate(kept) if part is None]
    return x.unsqueeze(new_axes) if new_axes else x


def _put(x: Tensor, index: _Index, value: Any) -> Tensor:
    is_whole = not index.axes and not index.none_axes
    mask = _lone_mask(index)
    if is_whole and mask is not None and (is_number(value) or value.ndim == 0):
        trailing = [-1] * (x.ndim - mask.ndim)
        return filled_where(x, mask.unsqueeze(trailing) if trailing else mask, value)
    if uses_strides():
        return _put_by_strides(x, index, *_positions(index), value)
    with inner_steps():  # Paddle's kernel takes the arrays as they are
        axes, positions = _positions(index)
    view = _view(x, index)
    if is_number(value):
        value = apply("full", place=x.place, shape=(), value=value, dtype=x.dtype)
    ndim = view.ndim - len(axes) + positions[0].ndim
    if (order := _result_order(axes, positions[0].ndim, ndim)) != sorted(order) and value.ndim:
        value = value.squeeze(range(value.ndim - ndim)) if value.ndim > ndim else value
        value = value.unsqueeze([0] * (ndim - value.ndim)) if value.ndim < ndim else value
        value = _reordered(value, _undoing(order))
    front = _to_front(axes, view.ndim)
    put = apply("index_put", _reordered(view, front), *positions, value)
    if is_whole and front == sorted(front):
        return put
    view = apply("transpose", put, perm=_undoing(front))
    return view if is_whole else apply("set_value_with_tensor", x, view, **index.attrs())


def _put_by_strides(
    x: Tensor, index: _Index, axes: tuple[int, ...], positions: list[Tensor], value: Any
) -> Tensor:
    view = tuple(map(_plain, index.basic))
    part = _view(x.detach(), index)
    if is_number(value):
        number = checks.number("index assignment", "the value", value)
        return apply("index_elementwise_put", x, *positions, value=number, view=view, axes=axes)
    rest = [size for axis, size in enumerate(part.shape) if axis not in axes]
    at_front = [*positions[0].shape, *rest]
    order = _result_order(axes, positions[0].ndim, len(at_front))
    shape = fitted_shape(tuple(value.shape), tuple(at_front[axis] for axis in order))
    value = value if value.ndim == len(shape) else apply_inner("reshape", value, shape=shape)
    return apply("index_elementwise_put_with_tensor", x, value, *positions, view=view, axes=axes)


def _plain(part: Any) -> Any:
    if not isinstance(part, slice):
        return part if part is None else int(part)
    bounds = (part.start, part.stop, part.step)
    return slice(*(b if b is None else checks.integer("slice", "a bound", b) for b in bounds))


def _lone_mask(index: _Index) -> Tensor | None:
    """The only array of the index, if it is a mask of the view's leading axes."""
    mask = index.arrays.get(0) if len(index.arrays) == 1 else None
    return mask if mask is not None and mask.dtype is bool_ else None


def _positions(index: _Index) -> tuple[tuple[int, ...], list[Tensor]]:
    """The axes of the view that arrays index, and for each the positions, all of one shape."""
    by_axis: dict[int, Tensor] = {}
    is_int32 = not uses_strides() and all(array.dtype is int32 for array in index.arrays.values())
    dtype = int32 if is_int32 else int64
    for axis, array in index.arrays.items():
        columns = nonzero(array, as_tuple=True) if array.dtype is bool_ else [as_type(array, dtype)]
        by_axis.update(enumerate(columns, axis))
    return tuple(by_axis), broadcast_together("index", *by_axis.values())


def _to_front(axes: tuple[int, ...], ndim: int) -> list[int]:
    return [*axes, *(axis for axis in range(ndim) if axis not in axes)]


def _result_order(axes: tuple[int, ...], new: int, ndim: int) -> list[int]:
    """The ``new`` axes come first, or in the place of the indexed ones if those are neighbours."""
    before = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    return [*range(new, new + before), *range(new), *range(new + before, ndim)]


def _undoing(order: list[int]) -> list[int]:
    return np.argsort(order).tolist()


def _reordered(x: Tensor, order: list[int]) -> Tensor:
    return x if order == sorted(order) else apply("transpose", x, perm=order)


def _parse(x: Tensor, index: Any) -> _Index:
    parts = [_normalized(part, x) for part in (index if isinstance(index, tuple) else (index,))]
    used = sum(map(_axes_used, parts))
    if used > x.ndim or sum(part is ... for part in parts) > 1:
        raise OutOfRange(f"Too many indices for a tensor of shape {x.shape}.")
    parsed, axis = _Index(), 0
    for part in parts:
        count = x.ndim - used if part is ... else _axes_used(part)
        if _is_array(part):
            _add_array(parsed, part, x.shape[axis : axis + count])
        elif part is None:
            parsed.none_axes.append(len(parsed.basic))
            parsed.basic.append(None)
        elif part is ...:
            parsed.basic += [slice(None)] * count
        elif isinstance(part, slice):
            _add_slice(parsed, part, axis)
        else:
            part = checks.integer("index", "a position", part)
            parsed.add_range(axis, part, part + 1 + (part == -1) * (2**31 - 1), 1)
            parsed.decrease_axes.append(axis)
            parsed.basic.append(part)
        axis += count
    return parsed


def _add_array(index: _Index, array: Tensor, sizes: list[int]) -> None:
    if array.dtype is bool_ and array.shape != sizes:
        raise OutOfRange(f"A mask of shape {array.shape} cannot index axes of sizes {sizes}.")
    index.arrays[len(index.basic) - len(index.decrease_axes)] = (
        array if sizes else array.reshape([1])
    )
    if not sizes:  # a lone True or False stands for a new axis
        index.none_axes.append(len(index.basic))
    index.basic += [slice(None)] * len(sizes) or [None]


def _add_slice(index: _Index, part: slice, axis: int) -> None:
    index.basic.append(part)
    if part.start is None and part.stop is None and part.step is None:
        return
    step = 1 if part.step is None else checks.integer("slice", "a bound", part.step)
    if step == 0:
        raise InvalidArgument("slice: the step must not be zero.")
    first, last = (0, END) if step > 0 else (END, -END)
    start, end = (
        first if part.start is None else part.start,
        last if part.stop is None else part.stop,
    )
    index.add_range(axis, start, end, step)


def _normalized(part: Any, x: Tensor) -> Any:
    """An integer, slice, ``None``, ellipsis, or tensor of integers or bools."""
    if part is None or part is ... or isinstance(part, slice):
        return part
    if not isinstance(part, Tensor):
        if hasattr(type(part), "__index__") and not isinstance(part, bool | np.bool_ | np.ndarray):
            return part
        array = np.asarray(part)
        if array.dtype == object and tracing.active:
            return _normalized(to_tensor(part, place=x.place), x)
        if array.dtype.kind not in "biu" and array.size:
            raise InvalidArgument(f"An index must hold integers or bools, but it is {array.dtype}.")
        return to_tensor(array, bool_ if array.dtype == bool else int64, x.place)
    if part.dtype.kind == "float":
        raise InvalidArgument(f"An index must hold integers or bools, but it is {part.dtype.name}.")
    return part


def _is_array(part: Any) -> bool:
    return isinstance(part, Tensor) and (part.ndim > 0 or part.dtype is bool_)


def _axes_used(part: Any) -> int:
    if isinstance(part, Tensor) and part.dtype is bool_:
        return part.ndim
    return 0 if part is None or part is ... else 1
