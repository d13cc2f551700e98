"""``x[index]`` and ``x[index] = value``.

Integers, slices and ``None`` make a view. Arrays in the index then pick from it, by NumPy's rules.
"""

import operator
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.dtype import int64
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply, overwrite
from paddle_ref.eager.ops.creation import as_type, to_tensor, upload
from paddle_ref.eager.tensor import Tensor, shape_of


class _Index(NamedTuple):
    basic: tuple[Any, ...]  # makes the view
    arrays: dict[int, Any]  # for some of the view's axes, the positions to take


def gather(x: Tensor, index: Any, axis: Any = None, name: str | None = None) -> Tensor:
    if isinstance(index, int) and isinstance(axis, Tensor):  # the form `gather(x, dim, index)`
        return x.take_along_axis(axis, index, broadcast=False)
    if not shape_of("gather", x):
        raise InvalidArgument("gather: a 0-d tensor has no axis to gather along.")
    checks.require_integers("gather", "index", index)
    if index.shape[1:] == [1]:
        index = index.squeeze(1)
    if index.ndim > 1:
        raise InvalidArgument(f"gather: index must have one axis, but its shape is {index.shape}.")
    return apply("gather", x, index, axis=checks.axis_of("gather", axis or 0, x.ndim))


def index_select(x: Tensor, index: Tensor, axis: int = 0, name: str | None = None) -> Tensor:
    checks.require_integers("index_select", "index", index)
    checks.require_rank("index_select", "index", index, ["count"])
    if not shape_of("index_select", x):
        raise InvalidArgument("index_select: a 0-d tensor has no axis to select along.")
    return apply("index_select", x, index, axis=checks.axis_of("index_select", axis, x.ndim))


def slice_(input: Tensor, axes: Any, starts: Any, ends: Any) -> Tensor:
    index: list[Any] = [slice(None)] * len(shape_of("slice", input))
    axes, starts, ends = (checks.integers("slice", "each list", v) for v in (axes, starts, ends))
    if not len(axes) == len(starts) == len(ends):
        raise InvalidArgument("slice: axes, starts and ends must have the same length.")
    for axis, start, end in zip(axes, starts, ends, strict=True):
        index[checks.axis_of("slice", axis, input.ndim)] = slice(start, end)
    return getitem(input, tuple(index))


def nonzero(x: Tensor, as_tuple: bool = False) -> Any:
    """The result's shape depends on the values, so the host reads them."""
    shape_of("nonzero", x)
    coordinates = _on_device(np.argwhere(x.numpy()), x)
    return tuple(coordinates.unbind(1)) if as_tuple else coordinates


def getitem(x: Tensor, index: Any) -> Tensor:
    basic, arrays = _parse(x, index)
    is_whole = all(isinstance(part, slice) and part == slice(None) for part in basic)
    view = x if arrays and is_whole else apply("slice", x, index=basic)
    if not arrays:
        return view
    if len(arrays) == 1:
        ((axis, positions),) = arrays.items()
        return apply("gather", view, _on_device(positions, x), axis=axis)
    axes = list(arrays)
    rest = [axis for axis in range(view.ndim) if axis not in arrays]
    picked = apply("gather_nd", view.transpose([*axes, *rest]), _coordinates(arrays, x))
    if axes[-1] - axes[0] >= len(axes):
        return picked
    # The indexed axes were neighbours, so the new axes take their place instead of the front.
    new, before = picked.ndim - len(rest), axes[0]
    order = [*range(new, new + before), *range(new), *range(new + before, picked.ndim)]
    return picked.transpose(order)


def setitem(x: Tensor, index: Any, value: Any) -> None:
    basic, arrays = _parse(x, index)
    if isinstance(value, int | np.integer):
        checks.storable("index assignment", value, x.dtype)
    value = (
        as_type(value, x.dtype) if isinstance(value, Tensor) else to_tensor(value, x.dtype, x.place)
    )
    if arrays:
        result = _put(x, basic, arrays, value)
    else:
        target = np.broadcast_to(0, x.shape)[basic].shape
        result = apply("set_value_with_tensor", x, _fitted(value, target), index=basic)
    overwrite("index assignment", x, result)


def _put(x: Tensor, basic: tuple[Any, ...], arrays: dict[int, Any], value: Tensor) -> Tensor:
    """Number the elements of ``x``, index the numbers, and write to the elements that they name."""
    numbers = getitem(upload(np.arange(x.size).reshape(x.shape), x.place), basic)
    index = tuple(arrays.get(axis, slice(None)) for axis in range(numbers.ndim))
    chosen = getitem(numbers, index)
    value = _fitted(value, chosen._dense.shape)
    return apply("index_put", x.flatten(), chosen.unsqueeze(-1), value).reshape(x.shape)


def _fitted(value: Tensor, target: tuple[int, ...]) -> Tensor:
    """``value``, checked to broadcast to ``target``. Leading axes of size 1 do not count."""
    while value.ndim > len(target) and value.shape[0] == 1:
        value = value.squeeze(0)
    sizes = zip(reversed(value.shape), reversed(target), strict=False)
    if value.ndim > len(target) or any(size not in (1, wanted) for size, wanted in sizes):
        raise InvalidArgument(
            f"index assignment: a value of shape {value.shape} does not fit {list(target)}."
        )
    return value


def _parse(x: Tensor, index: Any) -> _Index:
    parts = [_normalized(part) for part in (index if isinstance(index, tuple) else (index,))]
    used = sum(map(_axes_used, parts))
    if used > x.ndim or sum(part is ... for part in parts) > 1:
        raise OutOfRange(f"Too many indices for a tensor of shape {x.shape}.")

    basic: list[Any] = []
    arrays: dict[int, Any] = {}
    axis = 0
    for part in parts:
        if part is ...:
            basic += [slice(None)] * (x.ndim - used)
            axis += x.ndim - used
            continue
        sizes = x.shape[axis : axis + _axes_used(part)]
        if isinstance(part, int) and not -sizes[0] <= part < sizes[0]:
            raise OutOfRange(f"Index {part} is outside axis {axis}, which has size {sizes[0]}.")
        if isinstance(part, int | slice | None):
            basic.append(part)
        else:
            for positions in _positions(part, sizes):
                arrays[sum(not isinstance(each, int) for each in basic)] = positions
                basic.append(slice(None) if sizes else None)
        axis += len(sizes)
    return _Index(tuple(basic), arrays)


def _normalized(part: Any) -> Any:
    """An integer, slice, ``None``, ellipsis, host mask, or array or tensor of integers."""
    if part is None or part is ...:
        return part
    if isinstance(part, slice):
        bounds = (part.start, part.stop, part.step)
        part = slice(*(b if b is None else checks.integer("slice", "a bound", b) for b in bounds))
        if part.step == 0:
            raise InvalidArgument("slice: the step must not be zero.")
        return part
    if isinstance(part, int | np.integer) and not isinstance(part, bool):
        return operator.index(part)
    if isinstance(part, Tensor) and part.dtype.kind == "int":
        return part if part.ndim else int(part)
    array = np.asarray(part)  # a mask decides the result's shape, so the host has to read it
    if array.size == 0 and array.dtype != bool:
        return array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise InvalidArgument(f"An index must hold integers or bools, but it is {array.dtype}.")
    return array


def _axes_used(part: Any) -> int:
    if isinstance(part, np.ndarray) and part.dtype == bool:
        return part.ndim
    return 0 if part is None or part is ... else 1


def _positions(part: Any, sizes: list[int]) -> tuple[Any, ...]:
    if not isinstance(part, np.ndarray) or part.dtype != bool:
        return (part,)
    if list(part.shape) != sizes:
        raise OutOfRange(f"A mask of shape {list(part.shape)} cannot index axes of sizes {sizes}.")
    return np.nonzero(np.atleast_1d(part))


def _on_device(positions: Any, x: Tensor) -> Tensor:
    return positions if isinstance(positions, Tensor) else to_tensor(positions, "int64", x.place)


def _coordinates(arrays: dict[int, Any], x: Tensor) -> Tensor:
    shape = checks.broadcast("index", *(tuple(each.shape) for each in arrays.values()))
    if not any(isinstance(each, Tensor) for each in arrays.values()):
        return _on_device(np.stack(np.broadcast_arrays(*arrays.values()), axis=-1), x)
    # Tensors are joined by ops, which spares a copy to the host and which export can follow.
    tensors = [as_type(_on_device(each, x), int64) for each in arrays.values()]
    return apply("stack", *(apply("expand", t, shape=shape) for t in tensors), axis=len(shape))
