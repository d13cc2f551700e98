"""The specification of int8 arithmetic, for recurrent layers and ``fc``.

A row of floats becomes whole numbers from -127 to 127, and one float scale. The whole numbers are
multiplied and summed exactly. The two scales then turn each sum back into a float.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.dispatch.variants import register_int8
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.fused import Activation, activated
from paddle_ref.kernels.rnn import stack, sweep

LARGEST = 127
TINY = 1e-30  # a row of zeros must not divide by zero


class Quantized(NamedTuple):
    """The floats are about ``numbers * scales``, with one scale for each row."""

    numbers: Array
    scales: Array


def quantize(rows: Array) -> Quantized:
    """Scale each row so that its largest magnitude becomes 127, and round to int8.

    If a row contains a NaN or an infinity, so does its scale, and the problem stays visible.
    """
    largest = np.abs(rows).max(axis=1, keepdims=True, initial=TINY)
    numbers = np.rint(rows * (np.float32(LARGEST) / largest))
    return Quantized(np.nan_to_num(numbers).astype(np.int8), largest / np.float32(LARGEST))


def quantize_columns(weight: Array) -> Quantized:
    return quantize(weight.T)


def int8_product(rows: Array, columns: Quantized) -> Array:
    """The weight was quantized once, when it was packed. The rows are quantized now."""
    numbers, scales = quantize(rows)
    sums = numbers.astype(np.float64) @ columns.numbers.T.astype(np.float64)  # these are exact
    return sums.astype(np.float32) * columns.scales.T * scales


def fc(
    x: Array,
    weight: Array,
    bias: Array | None,
    *,
    leading: int,
    activation: Activation,
    pack: Callable[..., Quantized],
) -> Array:
    rows = x.reshape(math.prod(x.shape[:leading]), len(weight))
    out = int8_product(rows, pack(weight, quantize_columns))
    out = activated(out if bias is None else out + bias, activation)
    return out.reshape(*x.shape[:leading], weight.shape[1])


def rnn(*tensors: Array, pack: Callable[..., Quantized], **attrs: Any) -> tuple[Any, ...]:
    """Only the products are in int8. The gates and the states stay float32."""

    def multiplier(weight: Array, transposed: bool) -> Callable[[Array], Array]:
        columns = pack(weight, quantize if transposed else quantize_columns)
        return lambda rows: int8_product(rows, columns)

    return stack.forward(functools.partial(sweep.forward, multiplier=multiplier), *tensors, **attrs)


register_int8("fc", fc)
register_int8("rnn", rnn)
