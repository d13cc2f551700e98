"""How much rounding alone can change each element of a result.

A kernel is right if it gives the exact result for inputs that are very close to the given ones. So
we perturb the inputs by the size of a rounding error, and measure how much the specification's
result changes. Where terms cancel it changes a lot, so a large error there proves nothing.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from paddle_ref.core.dtype import HALVES, float32, float64
from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.kernels.errors import CHOOSING, SUMS, UPDATES
from paddle_ref.tools.replay.calls import Arrays, Call, is_float, is_specified, specified
from paddle_ref.tools.replay.sizes import as_real, finite_part
from paddle_ref.tools.replay.tolerances import UNIT

DRAWS = 16  # by chance, one perturbation may leave an element almost unchanged
MARGIN = 8  # among millions of elements, some have an error far above the usual


def reaches(call: Call, arithmetic: Arithmetic | None) -> Iterator[list[np.ndarray | None]]:
    """Yield estimates of how far each output may deviate. Use the largest so far."""
    if call.op in CHOOSING or call.dtype.kind != "float":
        return
    base = call.as_dtype(float32) if call.dtype in HALVES else call
    still = specified(base)
    random = np.random.default_rng(0)
    for draw in range(DRAWS):
        shaken = base._replace(inputs=_shaken(base, _shake(call), arithmetic, random, draw))
        if draw == 2:  # a device holds 0.9999 as a float32, and then `1 - beta` is off
            shaken = shaken._replace(attrs={k: _as_float32(v) for k, v in base.attrs.items()})
        yield _distances(specified(shaken), still, MARGIN)
        if draw == 2 and base.dtype is float32 and is_specified(call.op, float64):
            # The specification rounds too, and a device may be nearer to the truth.
            yield _distances(specified(base.as_dtype(float64)), still, 2)


def _shake(call: Call) -> float:
    """The relative size of the perturbation. The error of a long sum grows with the square root of
    its length, and half-precision values are summed in float32.
    """
    longest = max((array.size for array in call.inputs if array is not None), default=0)
    units = 4 + (math.sqrt(longest) if call.op in SUMS else 0)
    if call.dtype in HALVES:
        return UNIT[call.dtype.name] + units * UNIT["float32"]
    return units * UNIT[call.dtype.name]


def _shaken(
    call: Call, shake: float, arithmetic: Arithmetic | None, random: np.random.Generator, draw: int
) -> Arrays:
    arrays = list(call.inputs)
    for position, array in enumerate(arrays):
        is_weight = position == 0 and call.op in UPDATES  # its noise would hide the update
        if array is None or not is_float(array) or is_weight:
            continue
        values = as_real(array)
        step = values * shake
        if arithmetic and arithmetic.per_tensor:
            largest = np.abs(finite_part(values)).max(initial=0)
            step = step + np.sign(values) * (largest * 2.0**-arithmetic.bits)
        elif arithmetic:
            step = step + values * 2.0**-arithmetic.bits
        step = finite_part(step * _signs(values, random, by_value=draw % 2 == 1))
        arrays[position] = np.asarray(values + step, array.dtype)
    return arrays


def _signs(values: np.ndarray, random: np.random.Generator, by_value: bool) -> np.ndarray:
    """Equal values round in the same direction, as do all that underflow, so their errors
    add up.
    """
    if not by_value:
        return random.integers(0, 2, values.shape, np.int8) * 2 - 1
    leading_bits = np.asarray(values, np.float32).view(np.uint32) >> random.choice([16, 23, 31])
    return (random.integers(0, 2, 2**16, np.int8) * 2 - 1)[leading_bits]


def _as_float32(attr: Any) -> Any:
    return float(np.float32(attr)) if type(attr) is float else attr


def _distances(moved: Arrays, still: Arrays, margin: float) -> list[np.ndarray | None]:
    return [
        margin * finite_part(np.abs(as_real(a) - as_real(b)))
        if a is not None and b is not None and is_float(a) and a.shape == b.shape
        else None
        for a, b in zip(moved, still, strict=True)
    ]
