"""Tracing the steps between tensors and numbers: ``x.shape``, ``x.item()`` and ``to_tensor``.

If each of these tested whether a trace is active, all eager code would be slower. So we replace
these members of ``Tensor`` while a trace is being recorded, and restore them afterwards.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddle_ref.core.dtype import bool_, float64, int64
from paddle_ref.core.nests import flattened, mapped
from paddle_ref.eager.tensor import Size, Tensor
from paddle_ref.jit.numbers import Traced, is_live, plain
from paddle_ref.jit.program import Depends, Value

MOST_NUMBERS = 32  # the largest tensor that can be converted to traced numbers
_WIDEST = {"bool": bool_, "int": int64, "float": float64}
HOST = (
    "the host reads the values of a tensor here, and the file would keep the example's. "
    "Stay with tensors."
)


@contextmanager
def watching(trace: Any) -> Iterator[None]:
    def shape(x: Tensor) -> Size:
        value = trace.bindings.varying(x._dense)
        return Size(map(trace.size, value.shape, x._dense.shape))

    def numpy(x: Tensor) -> np.ndarray:
        if trace.bindings.read(trace, x).depends is not Depends.DATA:
            return _numbers_in(trace, x)
        return trace.untraced(x.numpy) if trace.exits.is_in_assert() else trace.refuse(HOST)

    def item(x: Tensor, *index: int) -> Any:
        numbers = _numbers_in(trace, x)
        return numbers.item(*index) if index or numbers.size == 1 else originals["item"](x)

    stand_ins: dict[str, Callable[..., Any]] = {
        "shape": shape,
        "size": lambda x: functools.reduce(operator.mul, shape(x) or [1]),
        "numpy": numpy,
        "tolist": lambda x: _numbers_in(trace, x).tolist(),
        "item": item,
        "__len__": lambda x: shape(x)[0] if x.ndim else originals["__len__"](x),
        "__repr__": lambda x: f"Tensor(shape={x.shape}, dtype={x.dtype.name}, traced)",
    }
    originals = {name: vars(Tensor)[name] for name in stand_ins}

    def chosen(original: Any, stand_in: Callable[..., Any]) -> Any:
        if isinstance(original, property):
            return property(chosen(original.fget, stand_in))
        return lambda x, *args: (stand_in if trace.varies(x) else original)(x, *args)

    try:
        for name, stand_in in stand_ins.items():
            setattr(Tensor, name, chosen(originals[name], stand_in))
        yield
    finally:
        for name, original in originals.items():
            setattr(Tensor, name, original)


def _numbers_in(trace: Any, x: Tensor) -> np.ndarray:
    """Convert a small tensor to an array of traced numbers."""
    value, examples = trace.bindings.read(trace, x), trace.untraced(x.numpy)
    if examples.size > MOST_NUMBERS:
        trace.refuse(HOST)
    for size in x.shape:
        trace.exits.pin(size)
    numbers = np.empty(examples.size, object)
    for position, example in enumerate(examples.ravel().tolist()):
        if value.sizes is not None:
            numbers[position] = trace.size(value.sizes.flat[position], example)
        else:
            number = trace.cast(element(trace, value, position), _WIDEST[x.dtype.kind])
            seen = frozenset([trace])  # its source sizes are unknown, so it matches no other run
            numbers[position] = Traced(trace, number, example, seen)
    return numbers.reshape(examples.shape)


def element(trace: Any, x: Value, position: int) -> Value:
    if len(x.shape) > 1:
        x = trace.emit("reshape", [x], x.dtype, (-1,), shape=[-1])
    bounds = {"axes": [0], "starts": [position], "ends": [position + 1], "decrease_axis": [0]}
    return trace.emit("slice", [x], x.dtype, **bounds) if x.shape else x


def tensor_of(trace: Any, data: Any, make: Callable[[Any], Tensor]) -> Tensor:
    """Call ``make(data)``. The lists in ``data`` may contain traced numbers and tensors."""
    data = data.tolist() if isinstance(data, np.ndarray) and data.dtype == object else data
    if trace.thread.is_in_op or not any(map(trace.varies, flattened(data))):
        return make(data)
    tensor = trace.untraced(make, mapped(plain, data))
    dtype = tensor.dtype

    def stacked(nest: Any) -> Value:
        if isinstance(nest, list | tuple):
            rows = [stacked(row) for row in nest]
            return trace.emit("stack", rows, dtype, (len(rows), *rows[0].shape), axis=0)
        if is_live(nest) or np.isscalar(plain(nest)):
            return trace.scalar(nest, dtype)
        part = nest if isinstance(nest, Tensor) else make(nest)
        return trace.cast(trace.bindings.read(trace, part), dtype)

    trace.bindings.bind(trace, tensor._dense, stacked(data))
    return tensor
