"""Sliding windows over images, for convolution and pooling."""

import numpy as np

from paddle_ref.kernels.define import Array, Shape

Padding = tuple[Shape, ...]  # (top, bottom), (left, right)


def padded(x: Array, padding: Padding, value: float = 0) -> Array:
    if not any(map(any, padding)):
        return x
    ((top, bottom), (left, right)), (batch, channels, height, width) = padding, x.shape
    shape = (batch, channels, top + height + bottom, left + width + right)
    image = np.full_like(x, value, shape=shape)  # its axes lie in memory as those of `x` do
    image[:, :, top : top + height, left : left + width] = x
    return image


def windows_of(image: Array, window: Shape, stride: Shape, dilation: Shape = (1, 1)) -> Array:
    """A view with the axes (batch, channel, window row, window column, out row, out column)."""
    span = tuple((size - 1) * gap + 1 for size, gap in zip(window, dilation, strict=True))
    windows = np.lib.stride_tricks.sliding_window_view(image, span, axis=(2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    return windows.transpose(0, 1, 4, 5, 2, 3)


def add_windows(
    windows: Array, size: Shape, stride: Shape, padding: Padding, dilation: Shape = (1, 1)
) -> Array:
    """The reverse: each pixel of an image of this ``size`` sums its places in all windows."""
    batch, channels, rows, columns, height, width = windows.shape
    (top, bottom), (left, right) = padding
    if (rows, columns, height, width) == (1, 1, *size) and not top + bottom + left + right:
        return windows.reshape(batch, channels, *size)  # the windows are the pixels
    shape = (batch, channels, top + size[0] + bottom, left + size[1] + right)
    is_tiling = shape[2:] == (rows * height, columns * width) and stride == (rows, columns)
    image = (np.empty if is_tiling else np.zeros)(shape, windows.dtype)
    for i, j in np.ndindex(rows, columns):
        touched = image[:, :, i * dilation[0] :: stride[0], j * dilation[1] :: stride[1]]
        if is_tiling:  # each pixel is in exactly one window
            touched[:] = windows[:, :, i, j]
        else:
            touched[:, :, :height, :width] += windows[:, :, i, j]
    return image[:, :, top : top + size[0], left : left + size[1]]
