"""A number that may differ from call to call, such as a dynamic size. Its arithmetic becomes ops.

It is no subclass of ``int``, so Python cannot use its value without asking it.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_ref.core.dtype import DType, bool_, float64, int64
from paddle_ref.jit.program import Depends, Unknown, Value

DTYPES: dict[type, DType] = {bool: bool_, int: int64, float: float64}


@dataclass(eq=False, repr=False, slots=True)
class Traced:
    trace: Any
    value: Value
    example: Any  # what it is in this run
    seen: frozenset[Any]  # the sizes that it was computed from, as they are in this run
    is_count: bool = False  # a size, or a sum or product of sizes
    size: Unknown | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """This makes ``isinstance(size, int)`` true, as it is in eager code."""
        return type(self.example)

    # The ways out to Python.

    def __bool__(self) -> bool:
        condition = self if type(self.example) is bool else self != 0
        return self.trace.exits.decide(condition) if is_live(condition) else plain(condition)

    def __index__(self) -> int:
        return operator.index(self.trace.exits.pin(self, "len", "numpy"))

    def __int__(self) -> int:
        return int(self.trace.exits.pin(self, "int", "numpy"))

    def __float__(self) -> float:
        return float(self.trace.exits.pin(self, "float", "math", "numpy"))

    def __hash__(self) -> int:
        if is_live(self):
            self.trace.exits.look_up()
        return hash(self.value.name)

    def __format__(self, spec: str) -> str:
        return self.trace.exits.placeholder(self) if is_live(self) else format(self.example, spec)

    def __repr__(self) -> str:
        return format(self)

    def __reduce__(self) -> Any:
        return type(self.example), (self.trace.exits.pin(self),)

    def __getattr__(self, name: str) -> Any:
        if name == "item":  # in eager code, NumPy would have returned one of its own numbers
            return lambda: self
        return getattr(self.trace.exits.pin(self) if hasattr(self.example, name) else 0, name)

    # What stays traced. The operators are added below.

    def __deepcopy__(self, memo: Any = None) -> "Traced":
        return self

    __copy__ = __pos__ = __deepcopy__

    def __neg__(self) -> Any:
        return computed("multiply", operator.mul, self, -1)

    def __abs__(self) -> Any:
        return computed("maximum", max, self, -self)

    def __floor__(self) -> Any:
        return converted(computed("floor_divide", operator.floordiv, self, 1), int)

    def __ceil__(self) -> Any:
        return -math.floor(-self)

    def __trunc__(self) -> Any:
        return converted(self, int)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None:
            return round(self.trace.exits.pin(self), digits)
        low: Any = math.floor(self)
        return low + (self - low > 0.5) + (self - low == 0.5) * (low % 2)  # a tie goes to the even

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __lshift__(self, bits: int) -> Any:
        return self * 2**bits

    def __rshift__(self, bits: int) -> Any:
        return self // 2**bits

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        inputs = tuple(n.item() if isinstance(n, np.generic) else n for n in inputs)
        function = _UFUNCS.get(ufunc.__name__)
        if function and method == "__call__" and not options and all(map(is_number, inputs)):
            return function(*inputs)
        pinned = [n.trace.exits.pin(n) if type(n) is Traced else n for n in inputs]
        return getattr(ufunc, method)(*pinned, **options)


def is_live(number: Any) -> bool:
    """A traced number that outlives its run is an ordinary number."""
    return type(number) is Traced and not number.trace.is_over


def is_number(number: Any) -> bool:
    return isinstance(number, int | float)


def plain(number: Any) -> Any:
    return number.example if type(number) is Traced else number


def converted(number: Any, kind: type) -> Any:
    if not is_live(number):
        return kind(plain(number))
    value = number.trace.scalar(number, DTYPES[kind])
    is_same = value is number.value
    return number if is_same else Traced(number.trace, value, kind(number.example), number.seen)


def computed(op: str, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """``function(left, right)``, which a file computes with ``op``."""
    if not (live := [number for number in (left, right) if is_live(number)]):
        return function(plain(left), plain(right))
    trace = live[0].trace
    example = trace.untraced(function, plain(left), plain(right))
    if op in ("divide", "floor_divide", "remainder") and not getattr(right, "is_count", False):
        trace.exits.require(right != 0)
    kind = max(map(type, (plain(left), plain(right), example)), key=list(DTYPES).index)
    value = trace.emit(op, [trace.scalar(n, DTYPES[kind]) for n in (left, right)], DTYPES[kind])
    is_count = op in ("add", "multiply") and _is_count(left) and _is_count(right)
    result = Traced(trace, value, kind(example), live[0].seen | live[-1].seen, is_count)
    return converted(result, type(example))


def _is_count(number: Any) -> bool:
    return number.is_count if is_live(number) else type(number) is int and number > 0


def _power(base: Any, exponent: Any) -> Any:
    if is_live(exponent) and isinstance(base, int) and isinstance(exponent, int):
        exponent = operator.index(exponent)  # the result could outgrow any dtype
    return computed("elementwise_pow", operator.pow, base, exponent)


def compared(op: str, function: Callable[[Any, Any], bool], left: Traced, right: Any) -> Any:
    if type(right) is Traced and right.trace is not left.trace:
        live = right if is_live(right) else left
        if is_live(live) and live.trace.exits.meets_old_key():
            return False
    example = function(left.example, plain(right))
    if not (live := [number for number in (left, right) if is_live(number)]):
        return example

    def is_settled_from(least: float) -> bool:
        """Whether each count from ``least`` on gives the same answer."""
        is_end = right == least and function(least, least) == function(math.inf, least)
        return right < least or is_end

    has_bound = len(live) == 1 and left is live[0] and type(right) is not Traced
    if len(live) == 2 and left.value is right.value and not isinstance(left, float):
        return example
    if has_bound and isinstance(left, int) and not -(2**63) < right < 2**63 - 1:
        return example
    if has_bound and left.is_count and is_settled_from(0):
        return example
    trace, seen = live[0].trace, live[0].seen | live[-1].seen
    dtype = float64 if isinstance(left, float) or isinstance(right, float) else int64
    value = trace.emit(op, [trace.scalar(n, dtype) for n in (left, right)], bool_)
    # Nobody means a branch by asking whether an input is empty, or whether equal sizes are equal.
    are_equal = len(live) == 2 and right.is_count and left.example == right.example
    if left.is_count and (are_equal or (has_bound and is_settled_from(1))):
        seen = frozenset() if value.depends < Depends.DATA else seen
    return trace.exits.asked(Traced(trace, value, example, seen))


def _method(function: Callable[[Any, Any], Any]) -> Callable[[Traced, Any], Any]:
    def method(self: Traced, other: Any) -> Any:
        other = other.item() if isinstance(other, np.generic) else other
        return function(self, other) if is_number(other) else NotImplemented

    return method


def _add_operators() -> None:
    for name, op in _ARITHMETIC.items():
        python = getattr(operator, f"__{name}__")

        def function(a: Any, b: Any, op: str = op, python: Any = python) -> Any:
            if op == "multiply" and type(a) is int and a == 1 and type(plain(b)) is int:
                return b  # so that `math.prod` of one size is that size
            return _power(a, b) if python is operator.pow else computed(op, python, a, b)

        setattr(Traced, f"__{name}__", _method(function))
        setattr(Traced, f"__r{name}__", _method(lambda a, b, f=function: f(b, a)))  # type: ignore[misc]
        _UFUNCS[op] = python
    for name, op in _COMPARISONS.items():
        python = getattr(operator, name)
        setattr(Traced, f"__{name}__", _method(lambda a, b, op=op, f=python: compared(op, f, a, b)))  # type: ignore[misc]
        _UFUNCS[op.removesuffix("_than")] = python


_ARITHMETIC = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"},
    **{"floordiv": "floor_divide", "mod": "remainder", "pow": "elementwise_pow"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}
_COMPARISONS = {
    **{"eq": "equal", "ne": "not_equal", "lt": "less_than", "le": "less_equal"},
    **{"gt": "greater_than", "ge": "greater_equal"},
}
_UFUNCS: dict[str, Callable[..., Any]] = {
    "power": operator.pow,
    "sqrt": lambda n: n**0.5,
    "floor": lambda n: converted(math.floor(n), type(plain(n))),
    "ceil": lambda n: converted(math.ceil(n), type(plain(n))),
    "maximum": lambda a, b: computed("maximum", max, a, b),
    "minimum": lambda a, b: computed("minimum", min, a, b),
}
_add_operators()
