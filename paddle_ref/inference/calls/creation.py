"""Ops that make tensors."""

import math
from typing import Literal

import numpy as np

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.place import CPU
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.ops import creation, random
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import Floats, Ints, call


@call
def full(*, shape: Ints, value: float, dtype: str, on_host: bool = False) -> Tensor:
    sizes, place = checks.new_shape("full", shape), CPU if on_host else None
    return create("full", as_dtype(dtype), place, shape=sizes, value=value)


@call
def assign_value(*, shape: Ints, values: Floats, dtype: str, on_host: bool = False) -> Tensor:
    sizes, place = checks.new_shape("assign_value", shape), CPU if on_host else None
    if math.prod(sizes) != len(values):
        raise InvalidArgument(f"assign_value: {len(values)} values do not fill {list(sizes)}.")
    return create("assign_value", as_dtype(dtype), place, shape=sizes, values=tuple(values))


@call
def full_like(x: Tensor, *, value: float, dtype: str = "undefined") -> Tensor:
    wanted = x.dtype if dtype.lower().startswith("undefined") else as_dtype(dtype)
    return apply("full_like", x, value=value, dtype=wanted)


@call
def full_batch_size_like(
    x: Tensor, *, shape: Ints, value: float, dtype: str, input_dim_idx: int, output_dim_idx: int
) -> Tensor:
    op, sizes = "full_batch_size_like", list(shape)
    batch = x.shape[checks.axis_of(op, input_dim_idx, x.ndim)] if x.ndim else 1
    if sizes:
        sizes[checks.axis_of(op, output_dim_idx, len(sizes))] = batch
    return apply(op, x, shape=checks.new_shape(op, sizes), value=value, dtype=as_dtype(dtype))


@call
def empty(*, shape: Ints, dtype: str) -> Tensor:
    return create("empty", as_dtype(dtype), shape=checks.new_shape("empty", shape))


@call
def arange(*, start: float, end: float, step: float, dtype: str) -> Tensor:
    return creation.arange(start, end, step, dtype)


@call
def linspace(*, start: float, stop: float, number: int, dtype: str) -> Tensor:
    return creation.linspace(start, stop, number, dtype)


@call
def eye(*, num_rows: float, num_columns: float = -1, dtype: str) -> Tensor:
    return creation.eye(int(num_rows), None if num_columns == -1 else int(num_columns), dtype)


# A seed of 0 means none. With another, we could not draw the numbers that Paddle draws.
@call
def uniform(*, shape: Ints, min: float, max: float, dtype: str, seed: Literal[0] = 0) -> Tensor:
    return random.uniform(shape, dtype, min, max)


@call
def gaussian(*, shape: Ints, mean: float, std: float, dtype: str, seed: Literal[0] = 0) -> Tensor:
    return random.gaussian(shape, mean, std, dtype)


@call
def randint(*, shape: Ints, low: int, high: int, dtype: str, seed: Literal[0] = 0) -> Tensor:
    return random.randint(low, high, shape, dtype)


@call
def randperm(*, n: int, dtype: str, seed: Literal[0] = 0) -> Tensor:
    return random.randperm(n, dtype)


@call
def shape(x: Tensor) -> Tensor:
    return creation.upload(np.array(x.shape, np.int32), CPU)


@call
def shape64(x: Tensor) -> Tensor:
    return creation.upload(np.array(x.shape, np.int64), CPU)


@call
def numel(x: Tensor) -> Tensor:
    return creation.numel(x)
