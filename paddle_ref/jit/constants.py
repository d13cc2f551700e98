"""Tensors that no op made, and that differ between the traces: lists of sizes, or of positions."""

from collections.abc import Sequence

import numpy as np

from paddle_ref.core.dtype import from_numpy, int64
from paddle_ref.jit.builder import Builder, Value
from paddle_ref.jit.merging import Varying, merged
from paddle_ref.jit.watching import MOST_NUMBERS


def are_equal(contents: Sequence[np.ndarray]) -> bool:
    first = contents[0]
    return all(
        each is first
        or ((each.dtype, each.shape, each.tobytes()) == (first.dtype, first.shape, first.tobytes()))
        for each in contents
    )


def from_sizes(builder: Builder, contents: Sequence[np.ndarray]) -> Value:
    """Ops that make, for any size, what ``paddle.shape`` or ``np.arange`` made for each trace."""
    is_alike = len({(content.dtype, content.ndim) for content in contents}) == 1
    flat = (_listed(builder, contents) or _counted(builder, contents)) if is_alike else None
    if flat is None:
        builder.refuse(
            "this reads a tensor that differs from call to call, and that no op made: it comes "
            "from NumPy, from another thread, or from another device. Compute it with ops."
        )
    shape = merged([content.shape for content in contents])
    return (
        flat if len(shape) == 1 else builder.add("reshape", flat.shaped(*shape), flat, shape=shape)
    )


def _listed(builder: Builder, contents: Sequence[np.ndarray]) -> Value | None:
    if len({content.shape for content in contents}) > 1 or contents[0].size > MOST_NUMBERS:
        return None
    numbers = merged([tuple(content.ravel().tolist()) for content in contents])
    if not all(builder.formulas.explain(n) for n in numbers if isinstance(n, Varying)):
        return None
    scalars = [builder.scalar(number, from_numpy(contents[0].dtype)) for number in numbers]
    return builder.add("stack", scalars[0].shaped(len(scalars)), *scalars, axis=0)


def _counted(builder: Builder, contents: Sequence[np.ndarray]) -> Value | None:
    if not all(np.array_equal(content.ravel(), np.arange(content.size)) for content in contents):
        return None
    count = merged([content.size for content in contents])
    flat = builder.add("arange", Value(int64, (count,)), start=0, end=count, step=1, dtype=int64)
    return builder.cast(flat, from_numpy(contents[0].dtype))
