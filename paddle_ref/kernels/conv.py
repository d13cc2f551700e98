"""Convolution as a matrix product: each window of the image becomes one column."""

import functools
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, overridable
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Ints, Launch, Operand, lowers
from paddle_ref.kernels.windows import (
    Algorithm,
    Padding,
    add_windows,
    image_of,
    image_shape,
    margins_of,
    padded,
    pair,
    windows_of,
)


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


@kernel(layout=Layout.NCHW, error=[SUMS])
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


@kernel(layout=Layout.NCHW, error=[SUMS])
def conv2d_transpose(x: Array, weight: Array, *, size: Shape, window: Window) -> Array:
    """What ``conv2d`` does to a gradient: each pixel spreads over an image of this ``size``."""
    return _spread(x, weight, size, *window)


@gradient(conv2d_transpose)
def conv2d_transpose_grad(
    x: Array, weight: Array, out_grad: Array, *, window: Window
) -> tuple[Array, Array | None]:
    _, weight_grad = conv2d_grad(out_grad, weight, x, wanted=(False, True), **window._asdict())
    return conv2d(out_grad, weight, **window._asdict()), weight_grad


@overridable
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


alias("depthwise_conv2d_transpose", "conv2d_transpose")


def convolved_shape(
    x: Operand, weight: Operand, *others: Any, data_format: str, **options: Any
) -> Shape:
    layout, _, image = image_of("conv2d", x.shape, data_format)
    window = _window("conv2d", image, weight.shape, **options)
    batch, filters, *sizes = window.result_shape((x.shape[0], 0, *image), weight.shape)
    return image_shape(layout, batch, filters, sizes)


@lowers(conv2d, "depthwise_conv2d", shape=convolved_shape)
def _conv2d(
    op: str,
    x: Operand,
    weight: Operand,
    *,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    padding_algorithm: Algorithm = "EXPLICIT",
    dilations: Ints = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Any:
    checks.same_dtype(op, [x, weight])
    options = (strides, paddings, padding_algorithm, dilations, groups)
    layout, window = checked_window(op, x.shape, weight.shape, data_format, *options)
    return Launch(window._asdict(), layout=layout)


@functools.lru_cache(maxsize=512)  # the checks take longer than a small convolution
def checked_window(
    op: str, x: Shape, weight: Shape, data_format: str, *options: Any
) -> tuple[Layout, Window]:
    """A convolution's options as its kernel takes them, once they are known to suit the image."""
    layout, channels, image = image_of(op, x, data_format)
    window = _window(op, image, weight, *options)
    if channels != weight[1] * window.groups:
        raise _wrong_channels(op, channels, weight, window.groups)
    if min(*weight[2:], *window.result_shape((0, 0, *image), weight)[2:]) < 1:
        raise InvalidArgument(
            f"{op}: a {list(weight[2:])} filter does not fit a {list(image)} image."
        )
    return layout, window


def _smallest_result(image: Shape, weight: Shape, window: Window) -> list[int]:
    axes = zip(image, weight[2:], window.stride, window.padding, window.dilation, strict=True)
    return [(n - 1) * step + (taps - 1) * gap + 1 - sum(pad) for n, taps, step, pad, gap in axes]


def _spread_shape(
    x: Operand,
    weight: Operand,
    *,
    output_padding: Ints,
    output_size: Ints,
    data_format: str,
    **options: Any,
) -> Shape:
    layout, _, image = image_of("conv2d_transpose", x.shape, data_format)
    window = _window("conv2d_transpose", image, weight.shape, **options)
    least = _smallest_result(image, weight.shape, window)
    sizes = output_size or [a + b for a, b in zip(least, output_padding or (0, 0), strict=True)]
    return image_shape(layout, x.shape[0], weight.shape[1] * window.groups, sizes)


@lowers(conv2d_transpose, "depthwise_conv2d_transpose", shape=_spread_shape)
def _conv2d_transpose(
    op: str,
    x: Operand,
    weight: Operand,
    *,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    output_padding: Ints = (),
    output_size: Ints = (),
    padding_algorithm: Algorithm = "EXPLICIT",
    dilations: Ints = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Any:
    """With a stride, several output sizes fit. ``output_padding`` or ``output_size`` picks one."""
    checks.same_dtype(op, [x, weight])
    layout, channels, image = image_of(op, x.shape, data_format)
    window = _window(
        op, image, weight.shape, strides, paddings, padding_algorithm, dilations, groups
    )
    if channels != weight.shape[0]:
        raise _wrong_channels(op, channels, weight.shape, groups)
    least = np.array(_smallest_result(image, weight.shape, window))
    size = least + pair(op, "output_padding", output_padding or 0, least=0)
    size = np.array(pair(op, "output_size", output_size)) if output_size else size
    if any((size < 1) | (size < least) | (size >= least + window.stride)):
        raise InvalidArgument(
            f"{op}: the result must be positive, and less than a stride larger than "
            f"{least.tolist()}, but it would be {size.tolist()}."
        )
    return Launch({"size": tuple(size.tolist()), "window": window}, layout=layout)


def _window(
    op: str,
    image: Shape,
    weight: Shape,
    strides: Ints,
    paddings: Ints,
    padding_algorithm: str,
    dilations: Ints,
    groups: int,
    **_: Any,
) -> Window:
    filters, _depth, *taps = checks.with_rank(op, "weight", weight, ["filters", "depth", "H", "W"])
    if filters % checks.positive(op, "groups", groups):
        raise InvalidArgument(f"{op}: {filters} filters do not make {groups} groups.")
    stride = pair(op, "stride", strides)
    dilation = (
        (1, 1) if padding_algorithm == "SAME" else pair(op, "dilation", dilations)
    )  # Paddle drops it
    return Window(
        stride, margins_of(op, paddings, padding_algorithm, image, taps, stride), dilation, groups
    )


def _wrong_channels(op: str, channels: int, weight: Shape, groups: int) -> InvalidArgument:
    return InvalidArgument(
        f"{op}: x has {channels} channels, which does not suit a weight of shape {list(weight)} "
        f"in {groups} groups. Is data_format right?"
    )
