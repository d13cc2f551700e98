"""``conv2d`` and its gradient for training: on NCHW images, and with weights that are not packed.

A weight changes after every step, so packing it would cost more than it saves. Here the
micro-kernel broadcasts the weight's elements, and the panels are made from the image's windows.
"""

import functools
from typing import Any

import numpy as np

from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.kernels.windows import padded
from paddle_ref.packed.simd.panels import aligned, as_operand
from paddle_ref.packed.simd.scattered import Scattered, gathered, multiply_into, places


def conv2d(x: Array, weight: Array, **options: Any) -> Array:
    window = Window(**options)
    out = aligned(*window.result_shape(x.shape, weight.shape))
    image = as_operand(padded(x, window.padding))
    multiply_into(_by_channel(out), _as_matrix(weight), _windows(image, weight, out, window))
    return out


def conv2d_grad(
    x: Array, weight: Array, out_grad: Array, *, wanted: tuple[bool, ...], **options: Any
) -> tuple[Array | None, Array | None]:
    window, out_grad = Window(**options), as_operand(out_grad)
    return (
        _image_grad(x.shape, weight, out_grad, window) if wanted[0] else None,
        _weight_grad(x, weight, out_grad, window) if wanted[1] else None,
    )


def _image_grad(shape: Shape, weight: Array, out_grad: Array, window: Window) -> Array:
    """Each pixel of the gradient is spread over the window that it came from."""
    (top, bottom), (left, right) = window.padding
    batch, channels, height, width = shape
    weight, taps = as_operand(weight), weight[0, 0].size
    spans = [(size - 1) * gap for size, gap in zip(weight.shape[2:], window.dilation, strict=True)]
    margins = (spans[0] - top, spans[0] - bottom), (spans[1] - left, spans[1] - right)
    if window.stride == (1, 1) and min(map(min, margins)) >= 0:
        # That is a convolution too, with the filters flipped.
        x_grad, image = aligned(*shape), as_operand(padded(out_grad, margins))
        values, rows, [pixels] = _windows(image, weight, x_grad, window)
        turned = Scattered.of(values, rows.reshape(len(weight), taps)[:, ::-1].flatten(), pixels)
        by_filter = places((len(weight), channels * taps), (taps, 1))
        by_channel = gathered(Scattered.of(weight, places((channels, taps)), by_filter))
        multiply_into(_by_channel(x_grad), by_channel, turned)
        return x_grad
    image = np.zeros((batch, channels, top + height + bottom, left + width + right), np.float32)
    windows = _windows(image, weight, out_grad, window)
    transposed = Scattered.of(
        weight, places((channels * taps, 1)), places((len(weight), channels * taps))
    )
    multiply_into(windows, gathered(transposed), _by_channel(out_grad), adds=True)
    return image[:, :, top : top + height, left : left + width]


def _weight_grad(x: Array, weight: Array, out_grad: Array, window: Window) -> Array:
    """A filter's gradient is the sum of all windows, each multiplied by its output's gradient."""
    image, grad = as_operand(padded(x, window.padding)), aligned(*weight.shape)
    values, taps, [pixels] = _windows(image, weight, out_grad, window)
    filters = _by_channel(grad.reshape(1, len(grad), -1, 1))
    multiply_into(filters, _as_matrix(out_grad.swapaxes(0, 1)), Scattered.of(values, pixels, taps))
    return grad


def _as_matrix(array: Array) -> Array:
    return as_operand(array).reshape(len(array), -1)


def _windows(image: Array, weight: Array, out: Array, window: Window) -> Scattered:
    """The matrix of windows: one column for each output pixel, one row for each filter element."""
    return Scattered.of(image, *_places(image.shape, weight.shape[2:], out.shape[2:], window))


def _by_channel(image: Array) -> Scattered:
    one = (1, 1)
    return Scattered.of(
        image, *_places(image.shape, one, image.shape[2:], Window.side_by_side(one))
    )


@functools.lru_cache(maxsize=128)
def _places(image: Shape, taps: Shape, out: Shape, window: Window) -> tuple[Array, Array]:
    batch, channels, height, width = image
    (down, across), (row_gap, column_gap), plane = window.stride, window.dilation, height * width
    return (
        places((channels, plane), (taps[0], row_gap * width), (taps[1], column_gap)),
        places((batch, channels * plane), (out[0], down * width), (out[1], across)),
    )
