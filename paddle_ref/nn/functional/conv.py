"""Convolution. Its kernels are NCHW; an NHWC image reaches them through the layout transform."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.functional.windows import padding_attrs, twice

_WEIGHT_AXES = ["filters", "depth", "H", "W"]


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
    """The 2-D convolution of a batch of images with ``weight``, plus an optional ``bias``. The
    weight has the shape ``[filters, channels // groups, height, width]``.
    """
    attrs = window_attrs("conv2d", stride, padding, dilation, groups, data_format)
    filters, depth, *_ = checks.require_rank("conv2d", "weight", weight, _WEIGHT_AXES)
    op = "depthwise_conv2d" if groups > 1 and depth == 1 else "conv2d"
    return plus_bias(op, apply(op, x, weight, **attrs), bias, filters, data_format)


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
    """A transposed 2-D convolution. With a stride, several output sizes are possible, and
    ``output_padding`` or ``output_size`` chooses one.
    """
    op = "conv2d_transpose"
    attrs = window_attrs(op, stride, padding, dilation, groups, data_format)
    attrs["output_padding"] = twice(output_padding)
    attrs["output_size"] = () if output_size is None else twice(output_size)
    channels, depth, *_ = checks.require_rank(op, "weight", weight, _WEIGHT_AXES)
    op = f"depthwise_{op}" if groups > 1 and (channels, depth) == (groups, 1) else op
    return plus_bias(op, apply(op, x, weight, **attrs), bias, depth * groups, data_format)


def window_attrs(
    op: str, stride: Any, padding: Any, dilation: Any, groups: int, data_format: str
) -> dict[str, Any]:
    attrs = {"strides": twice(stride), "dilations": twice(dilation), "data_format": data_format}
    return (
        attrs
        | padding_attrs(op, padding, data_format)
        | {"groups": checks.positive(op, "groups", groups)}
    )


def plus_bias(op: str, out: Tensor, bias: Tensor | None, channels: int, data_format: str) -> Tensor:
    if bias is None:
        return out
    checks.require_shape(op, "bias", bias, (channels,))
    if op.endswith("transpose") and data_format == "NHWC":
        return out + bias
    return out + bias.reshape([-1 if axis == "C" else 1 for axis in data_format])
