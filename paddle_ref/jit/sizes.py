"""The integers that ``x.shape`` gives the user's code while it is traced.

Each remembers how it was computed, so that ``x.shape[1] // 2`` can be written into the file, and
reports being compared, so that ``if x.shape[0] > 64`` is noticed at any batch size.
"""

import operator
import sys
from collections.abc import Callable
from typing import Any, Protocol

from paddle_ref.jit.stack import is_check, is_users

# A number, ("size", value, axis), ("element", value, position), or (op, formula, formula).
Formula = Any

ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "floordiv": "floor_divide",
    "mod": "remainder",
}


class Witness(Protocol):
    def computed(self, formula: Formula, result: int) -> None: ...
    def compared(self, left: Formula, right: Formula, difference: float) -> None: ...
    def divided(self, site: Any, dividend: float, divisor: float) -> None: ...


class WatchedSize(int):
    formula: Formula
    witness: Witness

    def __new__(cls, size: int, formula: Formula, witness: Witness) -> "WatchedSize":
        self = super().__new__(cls, size)
        self.formula, self.witness = formula, witness
        witness.computed(formula, int(size))
        return self

    def __neg__(self) -> int:
        return 0 - self

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


def _arithmetic(name: str, reflected: bool) -> Callable[[WatchedSize, Any], Any]:
    def method(self: WatchedSize, other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        pair = (other, self) if reflected else (self, other)
        result = getattr(operator, name)(*map(int, pair))
        formula = (ARITHMETIC[name], *map(_formula_of, pair))
        # In `(7 - n % 7) % 7` the dividend stays small at any size.
        if name == "floordiv" or (name == "mod" and not _is_periodic(formula[1])):
            self.witness.divided(formula, int(pair[0]), int(pair[1]))
        return WatchedSize(result, formula, self.witness)

    return method


def _is_periodic(formula: Formula) -> bool:
    if not isinstance(formula, tuple):
        return False
    return formula[0] == "remainder" or any(map(_is_periodic, formula[1:]))


def is_settled(compare: Callable[[Any, Any], bool], bound: float) -> bool:
    """No input is empty, so ``size > 0`` and ``size >= 1`` always go the same way."""
    return bound <= 1 and compare(1, bound) == compare(2, bound)


def _comparison(name: str) -> Callable[..., Any]:
    compare = getattr(operator, name)

    def method(self: WatchedSize, other: Any = 0) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        caller: Any = sys._getframe(1)
        while caller.f_code.co_qualname.startswith("Size."):  # as in `x.shape == [1, 4]`
            caller = caller.f_back
        is_idle = self.formula[0] == "size" and type(other) is int and is_settled(compare, other)
        if is_users(caller.f_code.co_filename) and not is_idle and not is_check(caller):
            self.witness.compared(self.formula, _formula_of(other), int(self) - float(other))
        return compare(int(self), float(other))

    return method


def _formula_of(number: Any) -> Formula:
    return number.formula if isinstance(number, WatchedSize) else number


for _name in ARITHMETIC:
    setattr(WatchedSize, f"__{_name}__", _arithmetic(_name, reflected=False))
    setattr(WatchedSize, f"__r{_name}__", _arithmetic(_name, reflected=True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(WatchedSize, f"__{_name}__", _comparison(_name))
WatchedSize.__bool__ = _comparison("ne")  # type: ignore[method-assign]
