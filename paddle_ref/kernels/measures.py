"""A tensor's sizes as a tensor. A shape stays on the host, so no card is asked for it."""

import math
from typing import Any

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES, DType
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.hints import current_hint
from paddle_ref.kernels.define import Array, Shape, kernel
from paddle_ref.kernels.lowering import Launch, Operand, lowers
from paddle_ref.kernels.shapes import scalar


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False)
def shape(*, sizes: Shape, dtype: DType) -> Array:
    """``dtype`` is that of the measured tensor."""
    return np.array(sizes, np.int32)


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False)
def shape64(*, sizes: Shape, dtype: DType) -> Array:
    return np.array(sizes, np.int64)


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False)
def numel(*, sizes: Shape, dtype: DType) -> Array:
    return np.array(math.prod(sizes), np.int64)


@lowers(shape, shape64, shape=lambda x: (x.ndim,))
@lowers(numel, shape=scalar, setting=lambda: current_hint.get().in_predictor)
def _measure(op: str, x: Operand) -> Any:
    is_on_host = op != "numel" or current_hint.get().in_predictor
    return Launch({"sizes": x.shape, "dtype": x.dtype}, [], place=CPU if is_on_host else None)
