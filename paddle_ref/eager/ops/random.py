"""Random tensors. Each call draws one seed, which makes its kernel a pure function."""

import random
from typing import Any

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import create
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor

_seeds = random.Random()


def seed(seed: int) -> None:
    """Make all later random ops repeatable, with the same values on every device."""
    _seeds.seed(checks.integer("seed", "seed", seed))


def next_seed() -> int:
    return _seeds.getrandbits(63)


def uniform(
    shape: Any,
    dtype: Any = None,
    min: float = 0.0,
    max: float = 1.0,
    seed: int = 0,
    name: str | None = None,
) -> Tensor:
    low, high = checks.number("uniform", "min", min), checks.number("uniform", "max", max)
    if not low <= high:
        raise InvalidArgument(f"uniform: min, {low}, must not be above max, {high}.")
    shape, seed = checks.new_shape("uniform", shape), abs(seed) or next_seed()
    return create("uniform", dtype_or_default(dtype), shape=shape, low=low, high=high, seed=seed)


def rand(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return uniform(shape, dtype, 0.0, 1.0)


def gaussian(shape: Any, mean: float = 0.0, std: float = 1.0, dtype: Any = None) -> Tensor:
    mean, std = checks.number("normal", "mean", mean), checks.number("normal", "std", std)
    if not std >= 0:
        raise InvalidArgument(f"normal: std must not be negative, but it is {std}.")
    shape, dtype = checks.new_shape("normal", shape), dtype_or_default(dtype)
    return create("gaussian", dtype, shape=shape, mean=mean, std=std, seed=next_seed())


def randn(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return gaussian(shape, 0.0, 1.0, dtype)


def normal(mean: Any = 0.0, std: Any = 1.0, shape: Any = None, name: str | None = None) -> Tensor:
    """If ``mean`` or ``std`` is a tensor, it gives the shape."""
    like = next((given for given in (mean, std) if isinstance(given, Tensor)), None)
    if like is None:
        return gaussian(shape, mean, std)
    return randn(like.shape, like.dtype) * std + mean


def randint(
    low: int = 0,
    high: int | None = None,
    shape: Any = (1,),
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    low, high = checks.integers("randint", "each bound", (0, low) if high is None else (low, high))
    if low >= high:
        raise InvalidArgument(f"randint: low, {low}, must be below high, {high}.")
    shape, dtype = checks.new_shape("randint", shape), as_dtype(dtype or "int64")
    return create("randint", dtype, shape=shape, low=low, high=high, seed=next_seed())


def randperm(n: int, dtype: Any = "int64", name: str | None = None) -> Tensor:
    shape = checks.new_shape("randperm", checks.integer("randperm", "n", n))
    return create("randperm", as_dtype(dtype), shape=shape, seed=next_seed())
