"""Kernels that count how often values occur. They have no gradient."""

from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import NUMBERS, DType, int64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, kernel
from paddle_ref.kernels.errors import CHOOSING, SUMS
from paddle_ref.kernels.lowering import Ints, Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN, with_sizes


@kernel(NUMBERS, as_is=("x",), shape=lambda *_, **__: (UNKNOWN,), error=[SUMS])
def bincount(x: Array, weights: Array | None, *, minlength: int) -> Array:
    if (x < 0).any():
        raise InvalidArgument(f"bincount: x must not be negative, but it holds {x.min()}.")
    counts = np.bincount(x.astype(np.int64), weights, minlength)
    return counts.astype(np.float32) if weights is not None and weights.dtype == "f4" else counts


@lowers(bincount)
def _bincount(op: str, x: Operand, weights: Operand | None, *, minlength: int = 0) -> Any:
    checks.require_integers(op, "x", x)
    checks.require_rank(op, "x", x, ["count"])
    if weights:
        checks.require_shape(op, "weights", weights, x.shape)
    return {"minlength": checks.counts(op, "minlength", minlength)[0]}


@kernel(NUMBERS, shape=lambda *_, bins, **__: (bins,), error=[CHOOSING])
def histogram(
    x: Array, weight: Array | None, *, bins: int, min: float, max: float, density: bool
) -> Array:
    """If ``min`` equals ``max``, the bins span the values of ``x``."""
    low, high = (x.min(), x.max()) if min == max and x.size else (min, max)
    if not np.isfinite([low, high]).all():
        raise InvalidArgument(f"histogram: the range from {low} to {high} is not finite.")
    span = (low - 1, high + 1) if low == high else (low, high)
    counts, _ = np.histogram(x, bins, span, density=density, weights=weight)
    return counts.astype(np.int64 if weight is None and not density else np.float32)


@lowers(histogram)
def _histogram(
    op: str,
    x: Operand,
    weight: Operand | None,
    *,
    bins: int = 100,
    min: float = 0.0,
    max: float = 0.0,
    density: bool = False,
) -> Any:
    if min > max:
        raise InvalidArgument(f"{op}: min, {min}, must not be above max, {max}.")
    if weight:
        checks.require_shape(op, "weight", weight, x.shape)
    return {"bins": checks.positive(op, "bins", bins), "min": min, "max": max, "density": density}


@kernel(NUMBERS, outputs=("out", "indices", "inverse", "counts"), error=[CHOOSING])
def unique(x: Array, *, axis: int | None, dtype: DType) -> tuple[Array, ...]:
    """The sorted values, where each first stands, which one each element is, and their counts."""
    out, *positions = np.unique(x, True, True, True, axis)
    return out, *(each.ravel().astype(dtype.numpy) for each in positions)


def _unique_shapes(x: Operand, *, axis: Ints, **_: Any) -> list[Any]:
    out = with_sizes(x.shape, axis[0], UNKNOWN) if axis else (UNKNOWN,)
    return [out, (UNKNOWN,), (x.shape[axis[0]] if axis else x.size,), (UNKNOWN,)]


@lowers(unique, shape=_unique_shapes)
def _unique(
    op: str,
    x: Operand,
    *,
    return_index: bool = True,
    return_inverse: bool = True,
    return_counts: bool = True,
    axis: Ints = (),
    dtype: DType = int64,
    is_sorted: Literal[True] = True,
) -> Any:
    """The kernel gives all four results, whichever are asked for."""
    checks.one_of(op, "dtype", dtype.name, ["int32", "int64"])
    along = checks.axis_of(op, axis[0], x.ndim) if axis and x.ndim else None
    return {"axis": along, "dtype": dtype}
