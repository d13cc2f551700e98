"""Kernels that make tensors: from nothing, from a seed, or as a copy."""

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, NUMBERS, DType, int32, int64
from paddle_ref.kernels.define import Array, Shape, kernel, own_gradient


@kernel(ALL_DTYPES, only_moves=True)
def full(*, shape: Shape, value: float, dtype: DType) -> Array:
    if value == 0:  # the system hands out zeroed memory without touching it
        return np.zeros(shape, dtype.numpy)
    return np.full(shape, np.asarray(value).astype(dtype.numpy))


@kernel(NUMBERS, only_moves=True)
def arange(*, start: float, step: float, shape: Shape, dtype: DType) -> Array:
    return (start + step * np.arange(shape[0])).astype(dtype.numpy)


@kernel(NUMBERS, only_moves=True)
def linspace(*, start: float, stop: float, shape: Shape, dtype: DType) -> Array:
    return np.linspace(start, stop, shape[0]).astype(dtype.numpy)


@kernel(NUMBERS, only_moves=True)
def eye(*, shape: Shape, dtype: DType) -> Array:
    return np.eye(shape[0], shape[1], dtype=dtype.numpy)


@kernel(only_moves=True)
def uniform(*, shape: Shape, low: float, high: float, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype.numpy)


@kernel(only_moves=True)
def gaussian(*, shape: Shape, mean: float, std: float, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).normal(mean, std, shape).astype(dtype.numpy)


@kernel([int32, int64])
def randint(*, shape: Shape, low: int, high: int, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype.numpy)


@kernel(NUMBERS, only_moves=True)
def randperm(*, shape: Shape, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).permutation(shape[0]).astype(dtype.numpy)


@kernel(ALL_DTYPES, only_moves=True)
def assign(x: Array) -> Array:
    return x.copy()


own_gradient("assign", lambda known: {})


@kernel(ALL_DTYPES, only_moves=True)
def cast(x: Array, *, dtype: DType) -> Array:
    return x.astype(dtype.numpy)


own_gradient("cast", lambda known: {"dtype": known["x_dtype"]})
