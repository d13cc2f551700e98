"""Sliding windows over images, for convolution and pooling."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.kernels.lowering import Ints

Padding = tuple[Shape, ...]  # (top, bottom), (left, right)
Algorithm = Literal["EXPLICIT", "SAME", "VALID"]


def image_of(op: str, shape: Shape, data_format: str) -> tuple[Layout, int, Shape]:
    """The layout, the number of channels, and the height and width."""
    layout = Layout(checks.one_of(op, "data_format", data_format, ["NCHW", "NHWC"]))
    checks.with_rank(op, "x", shape, layout)
    if layout == Layout.NCHW:
        return layout, shape[1], shape[2:]
    return layout, shape[3], shape[1:3]


def image_shape(layout: Layout, batch: int, channels: int, sizes: Sequence[int]) -> Shape:
    return (batch, channels, *sizes) if layout == Layout.NCHW else (batch, *sizes, channels)


def pair(op: str, name: str, value: Any, least: int = 1) -> Shape:
    """One number for the height and one for the width."""
    numbers = checks.integers(op, name, value)
    if len(numbers) not in (1, 2) or min(numbers) < least:
        raise InvalidArgument(
            f"{op}: {name} must be one or two integers from {least}, not {value}."
        )
    return numbers[0], numbers[-1]


def margins_of(
    op: str, paddings: Ints, algorithm: str, image: Shape, window: Ints, stride: Ints
) -> Padding:
    if algorithm == "SAME":
        axes = zip(image, window, stride, strict=True)
        totals = [max((size - 1) // step * step + taps - size, 0) for size, taps, step in axes]
        return tuple((total // 2, total - total // 2) for total in totals)
    numbers = (0,) if algorithm == "VALID" else tuple(paddings)
    if len(numbers) not in (1, 2, 4) or min(numbers) < 0:
        raise InvalidArgument(
            f"{op}: padding {list(paddings)} is not 1, 2 or 4 margins of an image."
        )
    if len(numbers) == 4:
        return numbers[:2], numbers[2:]
    return (numbers[0],) * 2, (numbers[-1],) * 2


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
    image = (np.empty if is_tiling else np.zeros)(shape, windows.dtype, like=windows)
    for i, j in np.ndindex(rows, columns):
        touched = image[:, :, i * dilation[0] :: stride[0], j * dilation[1] :: stride[1]]
        if is_tiling:  # each pixel is in exactly one window
            touched[:] = windows[:, :, i, j]
        else:
            touched[:, :, :height, :width] += windows[:, :, i, j]
    return image[:, :, top : top + size[0], left : left + size[1]]
