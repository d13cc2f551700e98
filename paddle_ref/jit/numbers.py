"""A traced number: one that may differ from call to call, such as the batch size.

Arithmetic on it is recorded as ops. It is not a subclass of ``int``, so Python must call one of its
methods to get its value, and we can record that.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_ref.core.dtype import DType, bool_, float64, int64
from paddle_ref.jit.program import Unknown, Value

DTYPES: dict[type, DType] = {bool: bool_, int: int64, float: float64}


# Traced versions of NumPy's functions. `_operator` adds those of the operators.
_UFUNCS: dict[str, Callable[..., Any]] = {
    "power": operator.pow,
    "sqrt": lambda n: n**0.5,
    "floor": lambda n: converted(math.floor(n), n.__class__),
    "ceil": lambda n: converted(math.ceil(n), n.__class__),
    "maximum": lambda a, b: computed("maximum", max, a, b),
    "minimum": lambda a, b: computed("minimum", min, a, b),
}


def _operator(op: str, function: Callable[[Any, Any], Any], compares: bool = False) -> Any:
    """Make the methods for an operator, such as ``__add__`` and ``__radd__``."""
    _UFUNCS[op.removesuffix("_than")] = function

    def method(a: Any, b: Any) -> Any:
        a, b = (n.item() if isinstance(n, np.generic) else n for n in (a, b))
        if not (is_number(a) and is_number(b)):
            return NotImplemented
        return (compared if compares else computed)(op, function, a, b)

    return method if compares else (method, lambda b, a: method(a, b))


@dataclass(eq=False, repr=False, slots=True)
class Traced:
    trace: Any
    value: Value
    example: Any  # its value in this run
    seen: frozenset[Any]  # the sizes that it was computed from, as they are in this run
    is_count: bool = False  # a size, or a sum or product of sizes
    size: Unknown | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """This makes ``isinstance(size, int)`` true, as it is in eager code."""
        return type(self.example)

    # These methods give Python a plain value, so each one is an exit.

    def __bool__(self) -> bool:
        condition = self if type(self.example) is bool else self != 0
        return self.trace.exits.decide(condition) if is_live(condition) else plain(condition)

    def __index__(self) -> int:
        return operator.index(self.trace.exits.pin(self, "len", "range", "numpy", "operator"))

    def __int__(self) -> int:
        return int(self.trace.exits.pin(self, "int", "print", "numpy"))

    def __float__(self) -> float:
        return float(self.trace.exits.pin(self, "float", "print", "math", "numpy"))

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
        if name in ("item", "astype"):  # in eager code, `np.prod` returns one of NumPy's numbers
            return lambda dtype=self.__class__: converted(self, type(np.zeros((), dtype).item()))
        return getattr(self.trace.exits.pin(self) if hasattr(self.example, name) else 0, name)

    # These methods return traced numbers.

    __add__, __radd__ = _operator("add", operator.add)
    __sub__, __rsub__ = _operator("subtract", operator.sub)
    __mul__, __rmul__ = _operator("multiply", operator.mul)
    __truediv__, __rtruediv__ = _operator("divide", operator.truediv)
    __floordiv__, __rfloordiv__ = _operator("floor_divide", operator.floordiv)
    __mod__, __rmod__ = _operator("remainder", operator.mod)
    __pow__, __rpow__ = _operator("elementwise_pow", operator.pow)
    __and__, __rand__ = _operator("bitwise_and", operator.and_)
    __or__, __ror__ = _operator("bitwise_or", operator.or_)
    __xor__, __rxor__ = _operator("bitwise_xor", operator.xor)
    __eq__ = _operator("equal", operator.eq, compares=True)
    __ne__ = _operator("not_equal", operator.ne, compares=True)
    __lt__ = _operator("less_than", operator.lt, compares=True)
    __le__ = _operator("less_equal", operator.le, compares=True)
    __gt__ = _operator("greater_than", operator.gt, compares=True)
    __ge__ = _operator("greater_equal", operator.ge, compares=True)

    def __deepcopy__(self, memo: Any = None) -> "Traced":
        return self

    __copy__ = __pos__ = __deepcopy__

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return computed("maximum", max, self, -self)

    def __floor__(self) -> Any:
        return converted(self // 1, int)

    def __ceil__(self) -> Any:
        return -math.floor(-self)

    def __trunc__(self) -> Any:
        return converted(self, int)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None:
            return round(self.trace.exits.pin(self), digits)
        low: Any = math.floor(self)
        return low + (self - low > 0.5) + (self - low == 0.5) * (low % 2)  # round half to even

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
        pinned = [self.trace.exits.pin(number, "numpy") for number in inputs]
        return getattr(ufunc, method)(*pinned, **options)


def is_live(number: Any) -> bool:
    """Whether this is a traced number whose run is still going on. After its run, a traced number
    behaves as an ordinary number.
    """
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
    """Compute ``function(left, right)``. If an operand is traced, also add ``op`` to the graph, so
    that the exported model repeats the computation.
    """
    if op == "elementwise_pow" and isinstance(left, int) and isinstance(right, int):
        right = operator.index(right)  # with a traced exponent, int64 could overflow
    if not (live := [number for number in (left, right) if is_live(number)]):
        return function(plain(left), plain(right))
    trace = live[0].trace
    example = trace.untraced(function, plain(left), plain(right))
    if op in ("divide", "floor_divide", "remainder") and not _is_count(right):
        trace.exits.require(right != 0)
    kind = max(map(type, (plain(left), plain(right), example)), key=list(DTYPES).index)
    value = trace.emit(op, [trace.scalar(n, DTYPES[kind]) for n in (left, right)], DTYPES[kind])
    is_count = op in ("add", "multiply") and _is_count(left) and _is_count(right)
    result = Traced(trace, value, kind(example), live[0].seen | live[-1].seen, is_count)
    return converted(result, type(example))


def _is_count(number: Any) -> bool:
    return number.is_count if is_live(number) else type(number) is int and number > 0


def compared(op: str, function: Callable[[Any, Any], bool], left: Traced, right: Any) -> Any:
    """Compare two numbers. The result is a traced bool, or a plain bool if it is the same for all
    inputs.
    """
    live = [number for number in (left, right) if is_live(number)]
    if type(right) is Traced and len(live) == 1 and live[0].trace.exits.meets_old_key():
        return False
    example = function(left.example, plain(right))

    def is_settled_from(least: int) -> bool:
        """Whether a size is compared with a constant, and the result is the same for every size
        from ``least`` upwards.
        """
        if type(right) is Traced or not left.is_count:
            return False
        is_end = right == least and function(least, least) == function(math.inf, least)
        return right < least or is_end

    is_whole = isinstance(left, int) and isinstance(right, int)
    is_beyond = is_whole and not -(2**63) < plain(right) < 2**63 - 1
    is_itself = is_whole and len(live) == 2 and left.value is right.value
    if not live or is_beyond or is_itself or is_settled_from(0):
        return example
    trace, seen = live[0].trace, live[0].seen | live[-1].seen
    operands = [trace.scalar(number, int64 if is_whole else float64) for number in (left, right)]
    # Asking whether an input is empty, or whether equal sizes are equal, is not a real branch.
    are_equal = len(live) == 2 and all(map(_is_count, live)) and left.example == right.example
    seen = frozenset() if are_equal or is_settled_from(1) else seen
    return trace.exits.asked(Traced(trace, trace.emit(op, operands, bool_), example, seen))
