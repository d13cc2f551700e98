"""The cheap ops between convolutions. They work on blocked images, so no reordering is needed."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paddle_ref.core.layout import Layout, blocked_shape
from paddle_ref.dispatch.registry import register_kernel
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.interpolation import Resize, bilinear_interp, taps_of
from paddle_ref.kernels.pooling import Pool, pool2d, window_counts
from paddle_ref.kernels.windows import Padding
from paddle_ref.packed.replay import buffer, computed, contiguous, is_replayable, perform

_LOWEST = float(np.finfo(np.float32).min)


def blocks_of(image: Array) -> Array:
    """A view with the axes as they are in memory: (batch, block, row, column, channel in block)."""
    return image.reshape(blocked_shape(image.shape))


def as_nchw(blocks: Array) -> Array:
    batch, count, height, width, block = blocks.shape
    return blocks.reshape(batch, count * block, height, width)


def into_blocks(image: Array) -> Array:
    batch, count, height, width, block = (out := buffer(*blocked_shape(image.shape))).shape
    source = np.moveaxis(contiguous(image).reshape(batch, count, block, height, width), 2, 4)
    # NumPy copies a short last axis slowly, so the colours of a photo go one by one.
    for part in range(block) if block <= 4 else [slice(None)]:
        perform(np.copyto, out[..., part], source[..., part])
    return as_nchw(out)


def out_of_blocks(image: Array) -> Array:
    source = np.moveaxis(blocks_of(image), 4, 2)
    perform(np.copyto, out := buffer(*source.shape), source)
    return out.reshape(image.shape)


def element_wise(function: np.ufunc, x: Array, y: Array) -> Array:
    """An image of one channel is one block of one channel, so blocks broadcast as images do."""
    x, y = blocks_of(contiguous(x)), blocks_of(contiguous(y))
    perform(function, x, y, out := buffer(*np.broadcast_shapes(x.shape, y.shape)))
    return as_nchw(out)


@is_replayable
def pool_blocks(x: Array, *, pool: Pool) -> Array:
    blocks = blocks_of(contiguous(x))
    if pool.kind not in ("max", "avg") or not x.size:
        return computed(_adaptive_pool, blocks, pool)
    image = padded_blocks(blocks, pool.margins, 0 if pool.kind == "avg" else _LOWEST)
    windows = sliding_window_view(image, pool.window, axis=(2, 3))
    windows = windows[:, :, :: pool.stride[0], :: pool.stride[1]]
    first, *others = (windows[..., i, j] for i, j in np.ndindex(pool.window))
    perform(np.copyto, out := buffer(*first.shape), first)
    for tap in others:
        perform(functools.partial(np.add if pool.kind == "avg" else np.maximum, out=out), out, tap)
    if pool.kind == "avg":
        perform(np.divide, out, window_counts(x, pool)[:, :, None], out)
    return as_nchw(out)


def _adaptive_pool(blocks: Array, pool: Pool) -> Array:
    batch, count, height, width, block = blocks.shape
    if (pool.kind, pool.window) == ("adaptive", (1, 1)):  # rows first: they are long
        sums = np.add.reduce(np.add.reduce(blocks, 2), 2)
        return (sums / (height * width)).reshape(batch, count * block, 1, 1)
    # Each block is an image of its own. NumPy walks through it in the order of its bytes.
    out = pool2d(np.moveaxis(blocks.reshape(batch * count, height, width, block), 3, 1), pool=pool)
    return np.moveaxis(out, 1, 3).reshape(batch, count * block, *out.shape[2:])


def padded_blocks(x: Array, padding: Padding, value: float = 0) -> Array:
    (top, bottom), (left, right) = padding
    if not top + bottom + left + right:
        return x
    batch, blocks, height, width, block = x.shape
    image = buffer(batch, blocks, top + height + bottom, left + width + right, block)
    below, beside = image[:, :, top + height :], image[:, :, :, left + width :]
    for margin in (image[:, :, :top], below, image[:, :, :, :left], beside):
        perform(margin.fill, value)
    perform(np.copyto, image[:, :, top : top + height, left : left + width], x)
    return image


@is_replayable
def resize_blocks(x: Array, *, resizes: tuple[Resize, ...]) -> Array:
    """Rows and columns are the same axes of the blocks as of the image."""
    x = contiguous(x)
    if any(resize.axis < 2 for resize in resizes):
        return computed(_resized_by_pixel, x, resizes)
    blocks = blocks_of(x)
    if not resizes or any(resize.method != "nearest" for resize in resizes):
        return as_nchw(computed(bilinear_interp, blocks, resizes=resizes))
    for resize in reversed(resizes):  # rows come last, since whole rows are quick to copy
        [positions], _ = taps_of(blocks.shape[resize.axis], resize)
        out = buffer(*blocks.shape[: resize.axis], resize.size, *blocks.shape[resize.axis + 1 :])
        perform(blocks.take, positions, resize.axis, out, "clip")
        blocks = out
    return as_nchw(blocks)


def _resized_by_pixel(x: Array, resizes: tuple[Resize, ...]) -> Array:
    out = bilinear_interp(np.moveaxis(_by_pixel(x), 3, 1), resizes=resizes)
    return _blocked(np.moveaxis(out, 1, 3))


@is_replayable
def concat_blocks(*xs: Array, axis: int) -> Array:
    """Images can be joined as they lie if each has one block, or if all have whole blocks."""
    parts, shape = [blocks_of(contiguous(x)) for x in xs], list(xs[0].shape)
    shape[axis] = sum(x.shape[axis] for x in xs)
    _, count, _, _, block = result = blocked_shape(tuple(shape))
    if axis == 1 and count == 1 and all(part.shape[1] == 1 for part in parts):
        axis = 4
    elif any(part.shape[4] != block for part in parts):
        return computed(_joined_by_pixel, [*map(as_nchw, parts)], axis)
    perform(np.concatenate, parts, axis, out := buffer(*result))
    return as_nchw(out)


def _joined_by_pixel(xs: list[Array], axis: int) -> Array:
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
    register_kernel(
        _op, is_replayable(functools.partial(element_wise, _function)), layout=Layout.BLOCKED
    )
