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


def _drawing(op: str, shape: Ints, dtype: DType, seed: int) -> dict[str, Any]:
    return {"shape": checks.new_shape(op, shape), "seed": abs(seed) or next_seed(), "dtype": dtype}


@kernel(as_is=("mask",), outputs=("out", "mask"), shape=like_first)
def dropout(x: Array, *, p: float, factor: float, shape: Shape, seed: int) -> tuple[Array, Array]:
    """The mask has this ``shape`` and is broadcast. What is kept is multiplied by ``factor``."""
    mask = np.asarray(np.random.default_rng(seed).random(shape, np.float32) >= p, np.uint8)
    return dropout_grad(mask, x, factor=factor), mask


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
