"""Random tensors. One seed makes them all repeatable."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.eager.apply import create
from paddle_ref.eager.ops.creation import shape as shape_of
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.seeds import SEEDS


def seed(seed: int) -> None:
    """Make all later random ops repeatable, with the same values on every device."""
    SEEDS.seed(checks.integer("seed", "seed", seed))


def uniform(
    shape: Any,
    dtype: Any = None,
    min: float = 0.0,
    max: float = 1.0,
    seed: int = 0,
    name: str | None = None,
) -> Tensor:
    return create(
        "uniform", shape=shape, min=min, max=max, seed=seed, dtype=dtype_or_default(dtype)
    )


def rand(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return uniform(shape, dtype, 0.0, 1.0)


def gaussian(shape: Any, mean: float = 0.0, std: float = 1.0, dtype: Any = None) -> Tensor:
    return create("gaussian", shape=shape, mean=mean, std=std, dtype=dtype_or_default(dtype))


def randn(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return gaussian(shape, 0.0, 1.0, dtype)


def normal(mean: Any = 0.0, std: Any = 1.0, shape: Any = None, name: str | None = None) -> Tensor:
    """If ``mean`` or ``std`` is a tensor, it gives the shape."""
    like = next((given for given in (mean, std) if isinstance(given, Tensor)), None)
    if like is None:
        return gaussian(shape, mean, std)
    if isinstance(mean, Tensor) and isinstance(std, Tensor) and std.size == mean.size:
        std = std.reshape(shape_of(mean))
    return randn(shape_of(like), like.dtype) * std + mean


def randint(
    low: int = 0,
    high: int | None = None,
    shape: Any = (1,),
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    low, high = (0, low) if high is None else (low, high)
    return create("randint", shape=shape, low=low, high=high, dtype=dtype or "int64")


def randperm(n: int, dtype: Any = "int64", name: str | None = None) -> Tensor:
    return create("randperm", n=n, dtype=dtype)
