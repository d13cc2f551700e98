"""Convolution as a matrix product: each window of the image becomes one column."""

from typing import NamedTuple

import numpy as np

from paddle_ref.core.layout import Layout
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel
from paddle_ref.kernels.windows import Padding, add_windows, padded, windows_of


class Window(NamedTuple):
    stride: Shape
    padding: Padding
    dilation: Shape
    groups: int

    @classmethod
    def side_by_side(cls, taps: Shape) -> "Window":
        """Windows that leave no gap, and do not overlap."""
        return cls(stride=tuple(taps), padding=((0, 0), (0, 0)), dilation=(1, 1), groups=1)

    def result_shape(self, image: Shape, weight: Shape) -> Shape:
        axes = zip(image[2:], weight[2:], self.stride, self.padding, self.dilation, strict=True)
        sizes = []
        for size, taps, step, margins, gap in axes:
            span = (taps - 1) * gap + 1
            sizes.append((size + sum(margins) - span) // step + 1)
        return image[0], weight[0], *sizes


@kernel(layout=Layout.NCHW)
def conv2d(
    x: Array, weight: Array, *, stride: Shape, padding: Padding, dilation: Shape, groups: int
) -> Array:
    windows = windows_of(padded(x, padding), weight.shape[2:], stride, dilation)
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
    x_grad = weight_grad = None
    if wanted[0]:
        x_grad = _spread(out_grad, weight, x.shape[2:], stride, padding, dilation, groups)
    if wanted[1]:
        windows = windows_of(padded(x, padding), weight.shape[2:], stride, dilation)
        # With the batch beside the pixels, one product sums over both.
        columns = np.moveaxis(windows, 0, 3).reshape(groups, weight[0].size, out_grad[:, 0].size)
        by_filter = _by_group(out_grad.swapaxes(0, 1), groups)
        weight_grad = (by_filter @ columns.mT).reshape(weight.shape)
    return x_grad, weight_grad


alias("depthwise_conv2d", "conv2d")


@kernel(layout=Layout.NCHW)
def conv2d_transpose(x: Array, weight: Array, *, size: Shape, window: Window) -> Array:
    """What ``conv2d`` does to a gradient: each pixel spreads over an image of this ``size``."""
    return _spread(x, weight, size, *window)


@gradient(conv2d_transpose)
def conv2d_transpose_grad(
    x: Array, weight: Array, out_grad: Array, *, window: Window
) -> tuple[Array, Array | None]:
    _, weight_grad = conv2d_grad(out_grad, weight, x, wanted=(False, True), **window._asdict())
    return conv2d(out_grad, weight, **window._asdict()), weight_grad


def _spread(
    x: Array,
    weight: Array,
    size: Shape,
    stride: Shape,
    padding: Padding,
    dilation: Shape,
    groups: int,
) -> Array:
    batch, filters, height, width = x.shape
    x = x.reshape(batch, groups, filters // groups, height * width)
    windows = _by_group(weight, groups).mT @ x
    windows = windows.reshape(batch, groups * weight.shape[1], *weight.shape[2:], height, width)
    return add_windows(windows, size, stride, padding, dilation)


def _as_columns(windows: Array, groups: int) -> Array:
    batch, channels, rows, columns, height, width = windows.shape
    return windows.reshape(batch, groups, channels // groups * rows * columns, height * width)


def _by_group(weight: Array, groups: int) -> Array:
    return weight.reshape(groups, len(weight) // groups, weight[0].size)
