"""Stand-ins for functions that can only return plain numbers, such as ``len`` and ``int``.

For example, ``len(x)`` must return a real ``int``, which would fix the batch size. So when such a
function gets a traced number, we put a tracing version with the same name into the module that
called it. It is removed when the export ends.
"""

import builtins
import functools
import math
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from paddle_ref.core.nests import flattened
from paddle_ref.eager import tracing
from paddle_ref.eager.ops.creation import arange, to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.numbers import computed, converted, is_live, is_number


def _len(sized: Any) -> Any:
    return sized.shape[0] if isinstance(sized, Tensor) and sized.ndim else len(sized)


class _Conversion(type):
    """The metaclass of the stand-ins for ``int`` and ``float``. They must still work as types, for
    example in ``isinstance``.
    """

    def __call__(cls, *args: Any, **options: Any) -> Any:
        args = tuple(x.item() if isinstance(x, Tensor) else x for x in args)
        if len(args) == 1 and is_live(args[0]):
            return converted(args[0], float if issubclass(cls, float) else int)
        return cls.__bases__[0](*args, **options)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.__bases__[0])

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, cls.__bases__[0])

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.__bases__[0]

    def __hash__(cls) -> int:
        return hash(cls.__bases__[0])


def _conversion(kind: type) -> type:
    return _Conversion(kind.__name__, (kind,), {"dtype": np.dtype(kind)})


class _Range(Tensor):
    """A stand-in for ``range``. It can be used as an index, but iterating over it is an exit."""

    def __init__(self, *bounds: Any) -> None:
        super().__init__(arange(*bounds)._dense)
        self.bounds = bounds

    def __iter__(self) -> Any:
        return iter(range(*self.bounds))

    def __getitem__(self, index: Any) -> Any:
        return range(*self.bounds)[index]


def _print(*args: Any, **options: Any) -> None:
    if tracing.active:
        tracing.active.exits.forget_printed()
    print(*args, **options)


def _extreme(op: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def stand_in(*args: Any, **options: Any) -> Any:
        numbers = args[0] if len(args) == 1 and isinstance(args[0], list | tuple) else args
        if options or len(numbers) < 2 or not all(map(is_number, numbers)):
            return function(*args, **options)
        return functools.reduce(functools.partial(computed, op, function), numbers)

    return stand_in


def _if_traced(original: Callable[..., Any], traced: Callable[..., Any]) -> Callable[..., Any]:
    def stand_in(*args: Any, **options: Any) -> Any:
        return (traced if any(map(is_live, flattened(args))) else original)(*args, **options)

    return stand_in


def _module_with(module: ModuleType, **members: Any) -> ModuleType:
    twin = ModuleType(module.__name__)
    vars(twin).update(members, __getattr__=functools.partial(getattr, module))
    return twin


_sqrt = _if_traced(math.sqrt, lambda number: number**0.5)
_index = _if_traced(operator.index, lambda n: n + 0 if isinstance(n, int) else operator.index(n))
_NUMPY = {
    "arange": _if_traced(np.arange, arange),
    "array": _if_traced(np.array, to_tensor),
    "prod": _if_traced(np.prod, lambda sizes, dtype=None: math.prod(sizes)),
    **{kind.__name__: _conversion(kind) for kind in (np.int32, np.int64)},
}
_STAND_INS: dict[str, list[tuple[Any, Any]]] = {
    "len": [(len, _len)],
    "int": [(int, _conversion(int))],
    "float": [(float, _conversion(float))],
    "min": [(min, _extreme("minimum", min))],
    "max": [(max, _extreme("maximum", max))],
    "range": [(range, _if_traced(range, _Range))],
    "print": [(print, _print)],
    "math": [(math, _module_with(math, sqrt=_sqrt)), (math.sqrt, _sqrt)],
    "operator": [(operator, _module_with(operator, index=_index)), (operator.index, _index)],
    "numpy": [(np, _module_with(np, **_NUMPY))],
}


class Shadows:
    def __init__(self) -> None:
        self.placed: list[tuple[dict[str, Any], str, Any]] = []  # module, name, and the old value
        self._asked: set[tuple[int, str]] = set()

    def add(self, module: dict[str, Any], *kinds: str) -> None:
        for kind in kinds:
            if (id(module), kind) not in self._asked:
                self._asked.add((id(module), kind))
                visible = {kind: getattr(builtins, kind, None)} | module
                for original, stand_in in _STAND_INS[kind]:
                    for name in [name for name in visible if visible[name] is original]:
                        self.placed.append((module, name, module.get(name)))
                        module[name] = stand_in

    def remove(self) -> None:
        for module, name, hidden in self.placed:
            if hidden is None:
                del module[name]
            else:
                module[name] = hidden
        self.placed = []
