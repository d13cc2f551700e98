"""A tensor that behaves like a NumPy array, so that a kernel's source can run as recorded ops.

NumPy lets such an object override its functions. A function that computes values becomes the op of
the same name. A function that only moves elements, as indexing does, is run by NumPy on an array
of the elements' positions. The result then says which elements to gather.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paddle_ref.core.dtype import from_numpy
from paddle_ref.core.errors import Unimplemented
from paddle_ref.core.place import Place
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.apply import apply, apply_inner, create, launch
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.define import GRADIENTS, Array, Gradient, Shape
from paddle_ref.kernels.lowering import Attrs, Call, Operand

_MOVING = {
    *("reshape", "ravel", "squeeze", "expand_dims", "transpose", "swapaxes", "moveaxis", "T", "mT"),
    *("broadcast_to", "repeat", "tile", "flip", "roll", "split", "diagonal"),
    *("take", "take_along_axis", "sliding_window_view"),
}
_RENAMED = {
    "absolute": "abs",
    "less": "less_than",
    "greater": "greater_than",
    "invert": "bitwise_not",
}


class Recorded(np.lib.mixins.NDArrayOperatorsMixin):
    """An array whose operations are recorded for autograd.

    A write puts a new tensor into ``memory``, which an array shares with its views.
    """

    def __init__(self, tensor: Tensor, base: "Recorded | None" = None, view: Any = None) -> None:
        self.memory: list[Tensor] = [tensor] if base is None else base.memory
        self.view, self.place, self.dtype = view, tensor.place, tensor.dtype.numpy
        self.shape: Shape = tensor._dense.shape if view is None else view.shape
        self.ndim, self.size = len(self.shape), math.prod(self.shape)

    @property
    def tensor(self) -> Tensor:
        return self.memory[0] if self.view is None else _gathered(self.memory[0], self.view)

    @functools.cached_property
    def positions(self) -> Array:
        """Where in ``memory`` each element is."""
        return np.arange(self.size).reshape(self.shape) if self.view is None else self.view

    def moved(self, positions: Any) -> Any:
        """The elements at these positions. The result is a view if ``positions`` is a NumPy view of
        this array's own positions, and a copy otherwise.
        """
        if isinstance(positions, list):
            return [self.moved(part) for part in positions]
        if np.may_share_memory(positions, self.positions):
            return Recorded(self.memory[0], self, positions)
        return Recorded(_gathered(self.memory[0], np.asarray(positions)))

    def filled(self, value: float, shape: Shape, dtype: Any) -> "Recorded":
        dtype = from_numpy(np.dtype(dtype))
        return Recorded(create("full", self.place, shape=shape, value=value, dtype=dtype))

    def write(self, positions: Array, value: Any) -> None:
        old, new = self.memory[0], as_tensor(value, self.dtype, self.place)
        origins = np.arange(old.size)
        origins[positions] = old.size + np.arange(new.size).reshape(new.shape)
        both = apply("concat", _reshaped(old, [old.size]), _reshaped(new, [new.size]))
        self.memory[0] = _gathered(both, origins.reshape(old.shape))

    def add_at(self, index: Any, value: Any) -> None:
        old, positions = self.memory[0], np.asarray(self.positions[index])
        terms = as_tensor(np.broadcast_to(value, positions.shape), self.dtype, self.place)
        self.memory[0] = apply("add", old, _scattered(terms, positions, old._dense.shape))

    def __getitem__(self, index: Any) -> Any:
        return self.moved(self.positions[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.write(self.positions[index], value)

    def __len__(self) -> int:
        return self.shape[0]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # NumPy asks for its other protocols
            raise AttributeError(name)
        if name in _FUNCTIONS or name not in _MOVING:
            return functools.partial(_standing_for(name), self)
        found = getattr(self.positions, name)
        return (
            (lambda *a, **k: self.moved(found(*a, **k))) if callable(found) else self.moved(found)
        )

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name = function.__name__
        if name in _MOVING:
            return self.moved(function(self.positions, *args[1:], **kwargs))
        if name in ("zeros", "empty"):  # called with `like`
            return self.filled(0, *args, **kwargs)
        return _standing_for(name)(*args, **kwargs)

    def __array_ufunc__(
        self, ufunc: Any, method: Any, *inputs: Any, out: Any = (), **_: Any
    ) -> Any:
        name = ufunc.__name__.replace("arc", "a")
        if (name, method) == ("add", "at") and inputs[0] is self:
            return self.add_at(*inputs[1:])
        result = _standing_for(name if method == "__call__" else f"{name}.{method}")(*inputs)
        for target in out:
            if isinstance(target, Recorded) and target.view is None:
                target.memory[0] = as_tensor(result, target.dtype, target.place)
            else:
                target[...] = result
        return out[0] if out else result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """A mask may become a plain array. Floats may not: they would lose their history."""
        if self.dtype.kind == "f":
            raise Unimplemented("it puts a gradient into a plain array, made without `like`")
        return np.asarray(self.tensor.numpy(), dtype)

    def __bool__(self) -> bool:
        return bool(self.tensor)


def as_tensor(value: Any, dtype: Any, place: Place) -> Tensor:
    if not isinstance(value, Recorded):
        return upload(np.array(value, dtype), place)
    tensor = value.tensor
    return tensor if value.dtype == dtype else apply("cast", tensor, dtype=from_numpy(dtype))


def _promoted(values: Sequence[Any], *others: Any) -> list[Tensor]:
    place = next(each.place for each in (*values, *others) if isinstance(each, Recorded))
    dtype = np.result_type(*(getattr(each, "dtype", each) for each in values))
    return [as_tensor(each, dtype, place) for each in values]


def _op(name: str, /, *inputs: Any, **attrs: Any) -> Any:
    return Recorded(apply(name, *_promoted(inputs), **attrs))


def _reshaped(x: Tensor, shape: Sequence[int]) -> Tensor:
    return x if x.shape == shape else apply("reshape", x, shape=shape)


def _gathered(x: Tensor, positions: Array) -> Tensor:
    """The elements of ``x`` at ``positions``. A reshape, a transpose and a broadcast are usually
    enough, and then no ``gather`` is needed.
    """
    once = positions[*(slice(None if stride else 1) for stride in positions.strides), ...]
    order = np.argsort([-stride for stride in once.strides], stable=True).tolist()
    if once.size != x.size or (once.transpose(order).ravel() != np.arange(x.size)).any():
        index = upload(positions.flatten(), x.place)
        return _reshaped(apply("gather", _reshaped(x, [x.size]), index), positions.shape)
    x = _reshaped(x, once.transpose(order).shape)
    x = x if order == sorted(order) else apply("transpose", x, perm=np.argsort(order).tolist())
    return x if once.shape == positions.shape else apply("expand", x, shape=positions.shape)


def _standing_for(name: str) -> Callable[..., Any]:
    """What replaces a function of NumPy. For most, that is an op, with keywords as attributes."""
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    if (op := _RENAMED.get(name, name)) not in OPS:
        raise Unimplemented(f"no op stands for NumPy's {name}")
    return functools.partial(_op, op)


def _scattered(terms: Tensor, positions: Array, shape: Shape) -> Tensor:
    """Add up the terms at each position. This op and ``gather`` are each other's gradients."""
    index, size = upload(positions.flatten(), terms.place), math.prod(shape)
    call = Call("gather", Operand((size,), terms.dtype), Operand((index.size,), index.dtype, 1))
    attrs = Attrs(x_shape=(size,), axis=0).of(call)
    return _reshaped(launch("gather_grad", [index, _reshaped(terms, [index.size])], attrs), shape)


GRADIENTS["gather_grad"] = Gradient("gather", ("x_grad_grad", "index"), lambda _: {}, is_call=True)


def _reduction(name: str) -> Callable[..., Any]:
    """``dtype`` only asks for a wider sum, which a card may lack."""

    def reduce(x: Recorded, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
        axes = range(x.ndim) if axis is None else np.atleast_1d(axis).tolist()
        return _op(name, x, axis=tuple(axes), keepdim=keepdims) if axes else x.copy()

    return reduce


def _full_like(x: Recorded, value: float, *, shape: Shape | None = None) -> Any:
    """``fill`` keeps the result in the graph, so that its gradient is zero and not missing."""
    return _op("fill", x, value=value) if shape is None else x.filled(value, shape, x.dtype)


def _where(condition: Any, x: Any, y: Any) -> Any:
    both = _promoted([x, y], condition)
    return Recorded(apply("where", as_tensor(condition, np.dtype(bool), both[0].place), *both))


def _clip(x: Any, low: float | None, high: float | None) -> Any:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _tensordot(x: Any, y: Any, axes: tuple[int, int]) -> Any:
    left, right = np.moveaxis(x, axes[0], -1), np.moveaxis(y, axes[1], 0)
    return (left @ right.reshape(len(right), -1)).reshape(left.shape[:-1] + right.shape[1:])


def _spread(x: Any, weight: Any, size: Shape, *window: Any) -> Any:
    """The general method with positions also works, but a gradient penalty is six times slower."""
    strides, (rows, columns), dilations, groups = window
    attrs = {"strides": strides, "paddings": (*rows, *columns), "dilations": dilations}
    return _op("conv2d_transpose", x, weight, output_size=size, groups=groups, **attrs)


# The functions, methods and overridable helpers that are not simply the op of the same name.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _reduction(name) for name in ("sum", "mean", "prod", "max", "min", "any", "all")},
    "var": lambda x, axis, keepdims: np.square(x - x.mean(axis, keepdims=True)).mean(
        axis, None, keepdims
    ),
    "copy": lambda x: Recorded(apply_inner("assign", x.tensor)),
    "astype": lambda x, dtype: Recorded(as_tensor(x, np.dtype(dtype), x.place)),
    "negative": lambda x: _op("scale", x, scale=-1),
    "power": lambda x, y: _op("pow", x, y=y) if np.isscalar(y) else _op("elementwise_pow", x, y),
    "vecdot": lambda x, y: (x * y).sum(-1),
    "tensordot": _tensordot,
    "einsum": lambda equation, *xs, optimize: _op("einsum", *xs, equation=equation),
    "where": _where,
    "clip": _clip,
    "tril": lambda x, k=0: _op("tril", x, diagonal=k),
    "triu": lambda x, k=0: _op("triu", x, diagonal=k),
    "concatenate": lambda xs, axis=0: _op("concat", *xs, axis=axis),
    "stack": lambda xs, axis=0: _op("stack", *xs, axis=axis),
    "full_like": _full_like,
    **dict.fromkeys(["zeros_like", "empty_like"], lambda x: _full_like(x, 0)),
    "put_along_axis": lambda x, index, value, axis: x.write(
        np.take_along_axis(x.positions, index, axis), value
    ),
    "erfc": lambda x: 1 - _op("erf", x),
    "_spread": _spread,
}
