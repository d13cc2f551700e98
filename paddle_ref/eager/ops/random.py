"""Random tensors. One seed makes them all repeatable."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.ops.creation import full_like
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
    """A new tensor of random numbers, uniformly distributed between ``min`` and ``max``."""
    return create(
        "uniform", shape=shape, min=min, max=max, seed=seed, dtype=dtype_or_default(dtype)
    )


def rand(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of random numbers, uniformly distributed between 0 and 1."""
    return uniform(shape, dtype, 0.0, 1.0)


def gaussian(shape: Any, mean: float = 0.0, std: float = 1.0, dtype: Any = None) -> Tensor:
    return create("gaussian", shape=shape, mean=mean, std=std, dtype=dtype_or_default(dtype))


def randn(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of normally distributed random numbers, with mean 0 and variance 1."""
    return gaussian(shape, 0.0, 1.0, dtype)


def normal(mean: Any = 0.0, std: Any = 1.0, shape: Any = None, name: str | None = None) -> Tensor:
    """Normally distributed random numbers. If ``mean`` or ``std`` is a tensor, it sets
    the shape.
    """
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
    """A new tensor of random integers from ``low`` up to but not including ``high``. If only one
    bound is given, it is the upper one, and the lower one is 0.
    """
    low, high = (0, low) if high is None else (low, high)
    return create("randint", shape=shape, low=low, high=high, dtype=dtype or "int64")


def randperm(n: int, dtype: Any = "int64", name: str | None = None) -> Tensor:
    """The integers from 0 to ``n - 1`` in random order."""
    return create("randperm", n=n, dtype=dtype)


def randint_like(
    x: Tensor, low: int = 0, high: int | None = None, dtype: Any = None, name: str | None = None
) -> Tensor:
    """Random integers from ``low`` up to but not including ``high``, in the shape of ``x``."""
    return randint(low, high, shape_of(x)).cast(x.dtype if dtype is None else dtype)


def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """Ones and zeros. The chance of a one is the element of ``x``, or ``p`` if that is given."""
    return apply("bernoulli", x if p is None else full_like(x, p))


def multinomial(
    x: Tensor, num_samples: int = 1, replacement: bool = False, name: str | None = None
) -> Tensor:
    """Draw positions from each row of ``x``, with chances in proportion to its values."""
    return apply("multinomial", x, num_samples=num_samples, replacement=replacement)
