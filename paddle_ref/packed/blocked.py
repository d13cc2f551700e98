"""The cheap ops that stand between convolutions, on blocked images, so that those stay blocked."""

import functools
from collections.abc import Callable

import numpy as np

from paddle_ref.core.layout import Layout, blocked_shape
from paddle_ref.dispatch.registry import register_kernel
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.interpolation import Resize, bilinear_interp
from paddle_ref.kernels.pooling import Pool, pool2d


def blocks_of(image: Array) -> Array:
    """The axes (batch, block, row, column, channel in the block), which the bytes really have."""
    return image.reshape(blocked_shape(image.shape))


def as_nchw(blocks: Array) -> Array:
    batch, count, height, width, block = blocks.shape
    return blocks.reshape(batch, count * block, height, width)


def element_wise(function: Callable[..., Array], x: Array, y: Array) -> Array:
    """An image of one channel is one block of one channel, so blocks broadcast as images do."""
    return as_nchw(function(blocks_of(x), blocks_of(y)))


def pool_blocks(x: Array, *, pool: Pool) -> Array:
    blocks = blocks_of(x)
    batch, count, height, width, block = blocks.shape
    if (pool.kind, pool.window) == ("adaptive", (1, 1)):  # rows first: they are long
        sums = np.add.reduce(np.add.reduce(blocks, 2), 2)
        return (sums / (height * width)).reshape(batch, count * block, 1, 1)
    # Each block is an image of its own. NumPy walks through it in the order of its bytes.
    out = pool2d(np.moveaxis(blocks.reshape(batch * count, height, width, block), 3, 1), pool=pool)
    return np.moveaxis(out, 1, 3).reshape(*x.shape[:2], *out.shape[2:])


def resize_blocks(x: Array, *, resizes: tuple[Resize, ...]) -> Array:
    """Rows and columns are the same axes of the blocks as of the image."""
    if all(resize.axis >= 2 for resize in resizes):
        return as_nchw(bilinear_interp(blocks_of(x), resizes=resizes))
    out = bilinear_interp(np.moveaxis(_by_pixel(x), 3, 1), resizes=resizes)
    return _blocked(np.moveaxis(out, 1, 3))


def concat_blocks(*xs: Array, axis: int) -> Array:
    return _blocked(np.concatenate([_by_pixel(x) for x in xs], "NHWC".index("NCHW"[axis])))


def _by_pixel(x: Array) -> Array:
    batch, channels, height, width = x.shape
    return np.moveaxis(blocks_of(x), 1, 3).reshape(batch, height, width, channels)


def _blocked(by_pixel: Array) -> Array:
    batch, height, width, channels = by_pixel.shape
    _, count, _, _, block = blocked_shape((batch, channels, height, width))
    return as_nchw(np.moveaxis(by_pixel.reshape(batch, height, width, count, block), 3, 1))


register_kernel("concat", concat_blocks, layout=Layout.BLOCKED)
for _op in ("nearest_interp", "bilinear_interp"):
    register_kernel(_op, resize_blocks, layout=Layout.BLOCKED)
register_kernel("pool2d", pool_blocks, layout=Layout.BLOCKED)
for _op, _function in [("add", np.add), ("multiply", np.multiply)]:
    register_kernel(_op, functools.partial(element_wise, _function), layout=Layout.BLOCKED)
