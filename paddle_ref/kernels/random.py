"""Random kernels. The seed is an argument, so every device draws the same numbers.

For an op, as in Paddle, the seed 0 means none: its lowering then draws one.
"""

from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import NUMBERS, DType, int32, int64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel
from paddle_ref.kernels.lowering import Ints, Launch, Operand, lowers
from paddle_ref.kernels.seeds import next_seed
from paddle_ref.kernels.shapes import as_given, like_first


@kernel(only_moves=True, auto_cast=False, shape=as_given)
def uniform(*, shape: Shape, low: float, high: float, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype.numpy)


@lowers(uniform)
def _uniform(op: str, *, shape: Ints, min: float, max: float, dtype: DType, seed: int = 0) -> Any:
    if not min <= max:
        raise InvalidArgument(f"{op}: min, {min}, must not be above max, {max}.")
    return {"low": min, "high": max} | _drawing(op, shape, dtype, seed)


@kernel(only_moves=True, auto_cast=False, shape=as_given)
def gaussian(*, shape: Shape, mean: float, std: float, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).normal(mean, std, shape).astype(dtype.numpy)


@lowers(gaussian)
def _gaussian(op: str, *, shape: Ints, mean: float, std: float, dtype: DType, seed: int = 0) -> Any:
    if not std >= 0:
        raise InvalidArgument(f"normal: std must not be negative, but it is {std}.")
    return {"mean": mean, "std": std} | _drawing(op, shape, dtype, seed)


@kernel(only_moves=True, auto_cast=False, shape=as_given)
def truncated_gaussian_random(
    *, shape: Shape, mean: float, std: float, a: float, b: float, seed: int, dtype: DType
) -> Array:
    """Normal values from ``a`` to ``b``, drawn by inverting a table of the distribution
    function.
    """
    low, high = (a - mean) / std, (b - mean) / std
    likeliest = min(max(0, low), high)
    scores = np.linspace(max(low, likeliest - 7), min(high, likeliest + 7), 4097)
    middles = (scores[1:] + scores[:-1]) / 2
    below = np.cumsum([0, *np.exp((likeliest**2 - middles**2) / 2)])
    draws = np.random.default_rng(seed).uniform(0, below[-1], shape)
    return np.asarray(mean + std * np.interp(draws, below, scores)).astype(dtype.numpy)


@lowers(truncated_gaussian_random)
def _truncated(
    op: str,
    *,
    shape: Ints,
    mean: float,
    std: float,
    a: float,
    b: float,
    dtype: DType,
    seed: int = 0,
) -> Any:
    if not (std > 0 and a < b):
        raise InvalidArgument("TruncatedNormal: std must be positive, and a must be below b.")
    return {"mean": mean, "std": std, "a": a, "b": b} | _drawing(op, shape, dtype, seed)


alias("uniform_inplace", "uniform")
alias("gaussian_inplace", "gaussian")


@lowers("uniform_inplace", shape=like_first)
def _uniform_like(op: str, x: Operand, *, min: float, max: float, seed: int = 0) -> Any:
    return Launch(_uniform(op, shape=x.shape, min=min, max=max, dtype=x.dtype, seed=seed), [])


@lowers("gaussian_inplace", shape=like_first)
def _gaussian_like(op: str, x: Operand, *, mean: float, std: float, seed: int = 0) -> Any:
    return Launch(_gaussian(op, shape=x.shape, mean=mean, std=std, dtype=x.dtype, seed=seed), [])


@kernel([int32, int64], shape=as_given)
def randint(*, shape: Shape, low: int, high: int, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype.numpy)


@lowers(randint)
def _randint(op: str, *, shape: Ints, low: int, high: int, dtype: DType, seed: int = 0) -> Any:
    if low >= high:
        raise InvalidArgument(f"{op}: low, {low}, must be below high, {high}.")
    return {"low": low, "high": high} | _drawing(op, shape, dtype, seed)


@kernel(NUMBERS, only_moves=True)
def randperm(*, shape: Shape, seed: int, dtype: DType) -> Array:
    return np.random.default_rng(seed).permutation(shape[0]).astype(dtype.numpy)


@lowers(randperm, shape=lambda *, n, **_: (n,))
def _randperm(op: str, *, n: int, dtype: DType, seed: int = 0) -> Any:
    return _drawing(op, [n], dtype, seed)


@kernel(shape=like_first)
def bernoulli(x: Array, *, seed: int) -> Array:
    if (outside := x[~((x >= 0) & (x <= 1))]).size:
        raise InvalidArgument(f"bernoulli: {outside[0]} is not a probability.")
    return np.asarray(np.random.default_rng(seed).random(x.shape) < x, x.dtype)


@lowers(bernoulli)
def _bernoulli(op: str, x: Operand) -> Any:
    return {"seed": next_seed()}


@kernel(shape=lambda x, num_samples, **_: (*x.shape[:-1], num_samples))
def multinomial(x: Array, *, count: int, replacement: bool, seed: int) -> Array:
    """Draw ``count`` positions from each row, with chances in proportion to its values."""
    random, needed = np.random.default_rng(seed), 1 if replacement else count
    if not (np.isfinite(x) & (x >= 0)).all() or (np.count_nonzero(x, -1) < needed).any():
        raise InvalidArgument(
            f"multinomial: each row needs {needed} positive weights, and none may be negative."
        )
    if not replacement:  # sort by random keys; a larger weight is more likely to come first
        return np.argsort(random.exponential(size=x.shape) / x, -1)[..., :count].copy()
    rows = np.atleast_2d(x).astype(np.float64)
    draws = [random.choice(len(row), count, p=row / row.sum()) for row in rows]
    return np.array(draws, np.int64).reshape(*x.shape[:-1], count)


@lowers(multinomial)
def _multinomial(op: str, x: Operand, *, num_samples: int = 1, replacement: bool = False) -> Any:
    if x.ndim not in (1, 2):
        raise InvalidArgument(f"{op}: x must have one or two axes, but it is {list(x.shape)}.")
    count = checks.positive(op, "num_samples", num_samples)
    return {"count": count, "replacement": replacement, "seed": next_seed()}


def _drawing(op: str, shape: Ints, dtype: DType, seed: int) -> dict[str, Any]:
    return {"shape": checks.new_shape(op, shape), "seed": abs(seed) or next_seed(), "dtype": dtype}


@kernel(as_is=("mask",), outputs=("out", "mask"), shape=like_first)
def dropout(x: Array, *, p: float, factor: float, shape: Shape, seed: int) -> tuple[Array, Array]:
    """The mask has this ``shape`` and is broadcast. What is kept is multiplied by ``factor``."""
    mask = dropout_mask(shape, p, seed)
    return dropout_grad(mask, x, factor=factor), mask


def dropout_mask(shape: Shape, p: float, seed: int) -> Array:
    return np.asarray(np.random.default_rng(seed).random(shape, np.float32) >= p, np.uint8)


@lowers(dropout)
def _dropout(
    op: str,
    x: Operand,
    seed_tensor: None = None,
    *,
    p: float,
    is_test: bool = False,
    mode: Literal["upscale_in_train", "downgrade_in_infer"] = "downgrade_in_infer",
) -> Any:
    if not 0 <= p <= 1:
        raise InvalidArgument(f"{op}: p must be from 0 to 1, but it is {p}.")
    upscales = mode == "upscale_in_train"
    if is_test:
        return Launch({"p": 0.0, "factor": 1.0 if upscales else 1 - p, "shape": (), "seed": 0}, [x])
    factor = 1 / (1 - p) if upscales and p < 1 else 1.0
    return Launch({"p": p, "factor": factor, "shape": x.shape, "seed": next_seed()}, [x])


@gradient(dropout)
def dropout_grad(mask: Array, out_grad: Array, *, factor: float) -> Array:
    return np.where(mask, out_grad * factor, 0)
