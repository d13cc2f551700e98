"""How a tensor's values are printed. As in Paddle, all values are padded to the same width."""

from typing import Any

import numpy as np


def as_text(values: np.ndarray, indent: int) -> str:
    if values.dtype.kind in "fV":  # bfloat16 is of the kind V
        values = values.astype(np.float64)
    shown = values
    if values.size > np.get_printoptions()["threshold"]:  # only both ends of an axis are printed
        edges = [np.r_[:3, -3:0] if size > 6 else np.arange(size) for size in values.shape]
        shown = values[np.ix_(*edges)]
    texts = [_number(value) for value in shown.flat]
    width, signed = max(map(len, texts), default=0), any(text[0] == "-" for text in texts)

    def padded(value: Any) -> str:
        text = _number(value)
        return (f" {text}" if signed and text[0] != "-" else text).ljust(width)

    return np.array2string(
        values, 10**6, separator=", ", prefix=" " * indent, formatter={"all": padded}
    )


def _number(value: np.generic) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}." if float(value).is_integer() else f"{value:.8f}"
