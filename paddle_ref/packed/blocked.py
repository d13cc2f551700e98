"""The cheap ops that stand between convolutions, on blocked images, so that those stay blocked."""

import functools
from collections.abc import Callable

import numpy as np

from paddle_ref.core.layout import Layout, blocked_shape
from paddle_ref.dispatch.registry import register_kernel
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.pooling import Pool, pool2d


def blocks_of(image: Array) -> Array:
    """The axes (batch, block, row, column, channel in the block), which the bytes really have."""
    return image.reshape(blocked_shape(image.shape))


def image_of(blocks: Array) -> Array:
    batch, count, height, width, block = blocks.shape
    return blocks.reshape(batch, count * block, height, width)


def element_wise(function: Callable[..., Array], x: Array, y: Array) -> Array:
    """An image of one channel is one block of one channel, so blocks broadcast as images do."""
    return image_of(function(blocks_of(x), blocks_of(y)))


def pool_blocks(x: Array, *, pool: Pool) -> Array:
    blocks = blocks_of(x)
    batch, count, height, width, block = blocks.shape
    if (pool.kind, pool.window) == ("adaptive", (1, 1)):  # rows first: they are long
        return image_of(blocks.sum(2, keepdims=True).sum(3, keepdims=True) / (height * width))
    # Each block is an image of its own. NumPy walks through it in the order of its bytes.
    out = pool2d(np.moveaxis(blocks.reshape(batch * count, height, width, block), 3, 1), pool=pool)
    return np.moveaxis(out, 1, 3).reshape(*x.shape[:2], *out.shape[2:])


register_kernel("pool2d", pool_blocks, layout=Layout.BLOCKED)
for _op, _function in [("add", np.add), ("multiply", np.multiply)]:
    register_kernel(_op, functools.partial(element_wise, _function), layout=Layout.BLOCKED)
