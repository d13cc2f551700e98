"""Comparisons and logic. They have no gradient."""

from typing import Any

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, INTEGERS, bool_
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.arithmetic import element_by_element
from paddle_ref.kernels.define import Array, kernel
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import broadcast, like_first, scalar

BITS = [bool_, *INTEGERS]


@kernel(ALL_DTYPES)
def equal(x: Array, y: Array) -> Array:
    return x == y


@kernel(ALL_DTYPES)
def not_equal(x: Array, y: Array) -> Array:
    return x != y


@kernel(ALL_DTYPES)
def less_than(x: Array, y: Array) -> Array:
    return x < y


@kernel(ALL_DTYPES)
def less_equal(x: Array, y: Array) -> Array:
    return x <= y


@kernel(ALL_DTYPES)
def greater_than(x: Array, y: Array) -> Array:
    return x > y


@kernel(ALL_DTYPES)
def greater_equal(x: Array, y: Array) -> Array:
    return x >= y


@kernel(ALL_DTYPES)
def logical_and(x: Array, y: Array) -> Array:
    return np.logical_and(x, y)


@kernel(ALL_DTYPES)
def logical_or(x: Array, y: Array) -> Array:
    return np.logical_or(x, y)


@kernel(ALL_DTYPES)
def logical_xor(x: Array, y: Array) -> Array:
    return np.logical_xor(x, y)


@kernel(BITS)
def bitwise_and(x: Array, y: Array) -> Array:
    return x & y


@kernel(BITS)
def bitwise_or(x: Array, y: Array) -> Array:
    return x | y


@kernel(BITS)
def bitwise_xor(x: Array, y: Array) -> Array:
    return x ^ y


for _op in (
    *(equal, not_equal, less_than, less_equal, greater_than, greater_equal),
    *(logical_and, logical_or, logical_xor, bitwise_and, bitwise_or, bitwise_xor),
):
    lowers(_op, shape=broadcast)(element_by_element)


@kernel(BITS, shape=like_first)
def bitwise_not(x: Array) -> Array:
    return ~x


@kernel(ALL_DTYPES, shape=like_first)
def logical_not(x: Array) -> Array:
    return np.logical_not(x)


@kernel(ALL_DTYPES, shape=scalar)
def equal_all(x: Array, y: Array) -> Array:
    return np.asarray(np.array_equal(x, y))


@kernel(ALL_DTYPES, shape=scalar)
def allclose(x: Array, y: Array, *, rtol: float, atol: float, equal_nan: bool) -> Array:
    return np.asarray(np.allclose(x, y, rtol, atol, equal_nan))


@lowers(allclose)
def _allclose(
    op: str, x: Operand, y: Operand, *, rtol: float, atol: float, equal_nan: bool = False
) -> Any:
    if x.shape != y.shape:
        raise InvalidArgument(f"{op}: the shapes {list(x.shape)} and {list(y.shape)} differ.")
    return {"rtol": rtol, "atol": atol, "equal_nan": equal_nan}


@kernel(ALL_DTYPES, shape=like_first)
def isnan(x: Array) -> Array:
    return np.isnan(x)


@kernel(ALL_DTYPES, shape=like_first)
def isinf(x: Array) -> Array:
    return np.isinf(x)


@kernel(ALL_DTYPES, shape=like_first)
def isfinite(x: Array) -> Array:
    return np.isfinite(x)
