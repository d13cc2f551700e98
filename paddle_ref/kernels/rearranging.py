"""Kernels that repeat, reverse or blank out elements."""

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.kernels.define import Array, Shape, gradient, kernel, own_gradient, unbroadcast


@kernel(ALL_DTYPES, only_moves=True)
def expand(x: Array, *, shape: Shape) -> Array:
    return np.broadcast_to(x, shape).copy()


@gradient(expand)
def expand_grad(out_grad: Array, *, x_shape: Shape) -> Array:
    return unbroadcast(out_grad, x_shape)


@kernel(ALL_DTYPES, only_moves=True)
def tile(x: Array, *, times: Shape) -> Array:
    """``times`` has an entry for each axis of the result."""
    return np.tile(x, times)


@gradient(tile)
def tile_grad(out_grad: Array, *, x_shape: Shape, times: Shape) -> Array:
    sizes = (1,) * (len(times) - len(x_shape)) + x_shape
    copies = out_grad.reshape([n for pair in zip(times, sizes, strict=True) for n in pair])
    return copies.sum(tuple(range(0, copies.ndim, 2))).reshape(x_shape)


@kernel(ALL_DTYPES, only_moves=True)
def flip(x: Array, *, axes: Shape) -> Array:
    return np.flip(x, axes).copy()


own_gradient("flip", lambda known: {"axes": known["axes"]})


@kernel(ALL_DTYPES, only_moves=True)
def tril(x: Array, *, diagonal: int) -> Array:
    return np.tril(x, diagonal)


@gradient(tril)
def tril_grad(out_grad: Array, *, diagonal: int) -> Array:
    return np.tril(out_grad, diagonal)


@kernel(ALL_DTYPES, only_moves=True)
def triu(x: Array, *, diagonal: int) -> Array:
    return np.triu(x, diagonal)


@gradient(triu)
def triu_grad(out_grad: Array, *, diagonal: int) -> Array:
    return np.triu(out_grad, diagonal)
