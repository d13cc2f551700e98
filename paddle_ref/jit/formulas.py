"""Explaining a number that varies between the traces, by the sizes of the tensors before it."""

import functools
import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from paddle_ref.jit.merging import Varying
from paddle_ref.jit.sizes import Formula


class Formulas:
    """Where two formulas give the same numbers, the later one wins, and the user's own first."""

    def __init__(self) -> None:
        self.users: dict[Varying, Formula] = {}
        self._sizes: dict[Varying, Formula] = {}
        self._products: dict[Varying, Formula] = {}

    def note_shape(self, value: int, shape: tuple[Any, ...]) -> None:
        axes = [axis for axis, size in enumerate(shape) if isinstance(size, Varying)]
        for count in range(1, min(len(axes), 4) + 1):
            for chosen in itertools.combinations(axes, count):
                sizes = zip(*(shape[axis].values for axis in chosen), strict=True)
                factors: list[Formula] = [("size", value, axis) for axis in chosen]
                product = functools.reduce(lambda a, b: ("multiply", a, b), factors)
                known = self._sizes if count == 1 else self._products
                known[Varying(tuple(map(math.prod, sizes)))] = product

    def explain(self, number: Varying) -> Formula | None:
        for known in (self.users, self._sizes, self._products):
            if number in known:
                return known[number]
        return next(self._lines_through(number), None)

    def _lines_through(self, number: Varying) -> Iterator[Formula]:
        """Ops do some arithmetic too: ``split`` takes ``n / 2``, and ``var`` takes ``n - 1``."""
        if not all(math.isfinite(y) and y == int(y) for y in number.values):
            return
        for known in (self._sizes, self._products, self.users):
            for sizes, formula in known.items():
                if not all(type(x) is int for x in sizes.values):
                    continue
                points = sorted(set(zip(sizes.values, map(int, number.values), strict=True)))
                (x0, y0), (x1, y1) = points[0], points[-1]
                slope = Fraction(y1 - y0, x1 - x0)
                offset = y0 - slope * x0
                is_exact = all(slope * x + offset == y for x, y in points)
                if is_exact and offset.denominator == 1:
                    yield _line(formula, slope, int(offset))


def _line(formula: Formula, slope: Fraction, offset: int) -> Formula:
    steps = [("multiply", slope.numerator, 1), ("floor_divide", slope.denominator, 1)]
    for op, operand, neutral in [*steps, ("add", offset, 0)]:
        formula = formula if operand == neutral else (op, formula, operand)
    return formula
