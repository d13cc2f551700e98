"""Convolution. Its kernels are NCHW; an NHWC image reaches them through the layout transform."""

from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply_to_image
from paddle_ref.eager.checks import Shape
from paddle_ref.eager.tensor import Tensor, shape_of
from paddle_ref.kernels.conv import Window
from paddle_ref.nn.functional.windows import image_of, is_same, margins_of, pair


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    options = (stride, padding, dilation, groups, data_format)
    layout, window = conv_window("conv2d", *_shapes("conv2d", x, weight), *options)
    op = "depthwise_conv2d" if groups > 1 and weight.shape[1] == 1 else "conv2d"
    out = apply_to_image(op, layout, x, weight, **window._asdict())
    return _plus_bias(op, out, bias, len(weight), layout)


def conv_window(
    op: str,
    x: Shape,
    weight: Shape,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
    data_format: str,
) -> tuple[Layout, Window]:
    """A convolution's options as its kernel takes them, once they are known to suit the image."""
    layout, channels, image = image_of(op, x, data_format)
    window, span = _window(op, image, weight, layout, stride, padding, dilation, groups)
    if channels != weight[1] * groups:
        raise _wrong_channels(op, channels, weight, groups)
    room = [size + sum(margins) for size, margins in zip(image, window.padding, strict=True)]
    if min(span) < 1 or room[0] < span[0] or room[1] < span[1]:
        raise InvalidArgument(
            f"{op}: a {list(weight[2:])} filter does not fit a {list(image)} image."
        )
    return layout, window


def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    output_size: Any = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """A stride maps several sizes to one. ``output_padding`` or ``output_size`` picks one."""
    op, options = "conv2d_transpose", (stride, padding, output_padding, dilation, groups)
    layout, attrs = transposed_window(op, x, weight, *options, output_size, data_format)
    out = apply_to_image(op, layout, x, weight, **attrs)
    return _plus_bias(op, out, bias, weight.shape[1] * groups, layout)


def transposed_window(
    op: str,
    x: Tensor,
    weight: Tensor,
    stride: Any,
    padding: Any,
    output_padding: Any,
    dilation: Any,
    groups: int,
    output_size: Any,
    data_format: str,
) -> tuple[Layout, dict[str, Any]]:
    x_shape, filters = _shapes(op, x, weight)
    layout, channels, image = image_of(op, x_shape, data_format)
    window, span = _window(op, image, filters, layout, stride, padding, dilation, groups)
    if channels != len(weight):
        raise _wrong_channels(op, channels, filters, groups)
    least = np.subtract(image, 1) * window.stride + span - np.sum(window.padding, 1)
    size = least + pair(op, "output_padding", output_padding, least=0)
    size = size if output_size is None else np.array(pair(op, "output_size", output_size))
    if any((size < 1) | (size < least) | (size >= least + window.stride)):
        raise InvalidArgument(
            f"{op}: the result must be positive, and less than a stride larger than "
            f"{least.tolist()}, but it would be {size.tolist()}."
        )
    return layout, {"size": tuple(size.tolist()), "window": window}


def _shapes(op: str, x: Tensor, weight: Tensor) -> tuple[Shape, Shape]:
    shapes = shape_of(op, x), shape_of(op, weight)
    checks.same_dtype(op, [x, weight])
    return shapes


def _window(
    op: str,
    image: Shape,
    weight: Shape,
    layout: Layout,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
) -> tuple[Window, Shape]:
    """The checked options, and how many pixels one window spans."""
    filters, _, *taps = checks.with_rank(op, "weight", weight, ["filters", "depth", "H", "W"])
    if filters % checks.positive(op, "groups", groups):
        raise InvalidArgument(f"{op}: {filters} filters do not make {groups} groups.")
    stride = pair(op, "stride", stride)
    dilation = (1, 1) if is_same(padding) else pair(op, "dilation", dilation)  # Paddle drops it
    margins = margins_of(op, padding, image, taps, stride, layout)
    span = tuple((size - 1) * gap + 1 for size, gap in zip(taps, dilation, strict=True))
    return Window(stride, margins, dilation, int(groups)), span


def _wrong_channels(op: str, channels: int, weight: Shape, groups: int) -> InvalidArgument:
    return InvalidArgument(
        f"{op}: x has {channels} channels, which does not suit a weight of shape {list(weight)} "
        f"in {groups} groups. Is data_format right?"
    )


def _plus_bias(op: str, out: Tensor, bias: Tensor | None, channels: int, layout: Layout) -> Tensor:
    if bias is None:
        return out
    checks.require_shape(op, "bias", bias, (channels,))
    bias = bias.astype(out.dtype)  # under auto_cast, it follows the product
    return out + (bias.reshape([-1, 1, 1]) if layout == Layout.NCHW else bias)
