"""Convolution as a matrix product: each window of the image becomes one column."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddle_ref.core.layout import Layout
from paddle_ref.kernels.define import Array, Shape, gradient, kernel

Padding = tuple[tuple[int, int], tuple[int, int]]


@kernel(layout=Layout.NCHW)
def conv2d(
    x: Array, weight: Array, *, stride: Shape, padding: Padding, dilation: Shape, groups: int
) -> Array:
    windows = _windows(np.pad(x, [(0, 0), (0, 0), *padding]), weight.shape, stride, dilation)
    out = _by_group(weight, groups) @ _as_columns(windows, groups)
    return out.reshape(len(x), len(weight), *windows.shape[-2:])


@gradient(conv2d)
def conv2d_grad(
    x: Array,
    weight: Array,
    out_grad: Array,
    *,
    stride: Shape,
    padding: Padding,
    dilation: Shape,
    groups: int,
    wanted: tuple[bool, ...],
) -> tuple[Array | None, Array | None]:
    padded = np.pad(x, [(0, 0), (0, 0), *padding])
    windows = _windows(padded, weight.shape, stride, dilation)
    batch, filters, height, width = out_grad.shape
    out_grad = out_grad.reshape(batch, groups, filters // groups, height * width)
    x_grad = weight_grad = None
    if wanted[0]:
        windows_grad = (_by_group(weight, groups).mT @ out_grad).reshape(windows.shape)
        padded_grad = np.zeros_like(padded)
        for i, j, pixels in _taps(weight.shape, stride, dilation, height, width):
            padded_grad[pixels] += windows_grad[:, :, i, j]
        (top, _), (left, _) = padding
        x_grad = padded_grad[:, :, top : top + x.shape[2], left : left + x.shape[3]]
    if wanted[1]:
        weight_grad = (out_grad @ _as_columns(windows, groups).mT).sum(0).reshape(weight.shape)
    return x_grad, weight_grad


def _windows(padded: Array, weight_shape: Shape, stride: Shape, dilation: Shape) -> Array:
    """A view with the axes (batch, channel, filter row, filter column, out row, out column)."""
    span = tuple((size - 1) * gap + 1 for size, gap in zip(weight_shape[2:], dilation, strict=True))
    windows = np.lib.stride_tricks.sliding_window_view(padded, span, axis=(2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    return windows.transpose(0, 1, 4, 5, 2, 3)


def _as_columns(windows: Array, groups: int) -> Array:
    batch, channels, rows, columns, height, width = windows.shape
    return windows.reshape(batch, groups, channels // groups * rows * columns, height * width)


def _by_group(weight: Array, groups: int) -> Array:
    return weight.reshape(groups, len(weight) // groups, -1)


def _taps(
    weight_shape: Shape, stride: Shape, dilation: Shape, height: int, width: int
) -> Iterator[tuple[int, int, tuple[Any, ...]]]:
    """Each position in the filter, with the pixels that it touches."""
    for i, j in np.ndindex(weight_shape[2:]):
        rows = slice(i * dilation[0], i * dilation[0] + height * stride[0], stride[0])
        columns = slice(j * dilation[1], j * dilation[1] + width * stride[1], stride[1])
        yield i, j, (..., rows, columns)
