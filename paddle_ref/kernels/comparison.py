"""Comparisons and logic. Their results are boolean, so they have no gradient."""

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.kernels.define import Array, kernel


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
def logical_not(x: Array) -> Array:
    return np.logical_not(x)


@kernel(ALL_DTYPES)
def equal_all(x: Array, y: Array) -> Array:
    return np.asarray(np.array_equal(x, y))


@kernel(ALL_DTYPES)
def allclose(x: Array, y: Array, *, rtol: float, atol: float, equal_nan: bool) -> Array:
    return np.asarray(np.allclose(x, y, rtol, atol, equal_nan))


@kernel(ALL_DTYPES)
def isnan(x: Array) -> Array:
    return np.isnan(x)


@kernel(ALL_DTYPES)
def isinf(x: Array) -> Array:
    return np.isinf(x)


@kernel(ALL_DTYPES)
def isfinite(x: Array) -> Array:
    return np.isfinite(x)
