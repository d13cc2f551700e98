"""What a card's matrix unit does to its operands before it multiplies them.

Each function returns the float32 values that the rounded operand stands for. A float32 product
of those has the card's error, and is far faster in NumPy than a product of integers.
"""

from collections.abc import Callable

import numpy as np


def round_to_integers(x: np.ndarray, top: int, float_type: type[np.floating]) -> np.ndarray:
    """Scale so that the largest magnitude becomes ``top``, and round half to even."""
    x = x.astype(float_type, copy=False)
    largest = np.maximum(x.max(initial=0), -x.min(initial=0))
    if not np.isfinite(largest):  # an overflow has to stay visible
        return x.astype(np.float32)
    scale = float_type(top) / largest
    if not np.isfinite(scale):  # all values are zero, or very close to it
        return np.where(x < 0, -largest, largest).astype(np.float32)
    integers = np.asarray(x * scale)
    np.rint(integers, out=integers)
    integers *= largest / float_type(top)
    return integers.astype(np.float32, copy=False)


def round_to_tf32(x: np.ndarray) -> np.ndarray:
    """Keep 10 of the 23 mantissa bits, rounding half to even."""
    bits = x.astype(np.float32).view(np.uint32)
    rounded = (bits + 0x0FFF + ((bits >> 13) & 1)) & 0xFFFFE000
    return np.where(np.isfinite(x), rounded.view(np.float32), x)


ROUNDINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "float": lambda x: x,
    "tf32": round_to_tf32,
    "int8": lambda x: round_to_integers(x, 2**7 - 1, np.float32),
    "int16": lambda x: round_to_integers(x, 2**15 - 1, np.float32),
    "int31": lambda x: round_to_integers(x, 2**30 - 1, np.float64),
}
