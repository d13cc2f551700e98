"""The ops that only passes make."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply, apply_to_image, as_image
from paddle_ref.eager.checks import Shape
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import call
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.fused import Activation
from paddle_ref.nn.functional.conv import conv_window
from paddle_ref.nn.functional.windows import image_of

NO_ACTIVATION = Activation()


@call
def fused_conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    activation: Activation = NO_ACTIVATION,
) -> Tensor:
    """``activation(conv2d(x, weight) + bias + residual)``. The residual is an image."""
    padding = tuple(paddings) if padding_algorithm == "EXPLICIT" else padding_algorithm
    shapes = [None if t is None else t._dense.data.shape for t in (x, weight, bias, residual)]
    options = (tuple(strides), padding, tuple(dilations), groups, data_format)
    layout, window = _checked(*shapes, options)
    tensors = (x, weight, bias, None if residual is None else as_image(residual, layout))
    return apply_to_image("fused_conv2d", layout, *tensors, window=window, activation=activation)


@functools.lru_cache(maxsize=512)
def _checked(
    x: Shape, weight: Shape, bias: Shape | None, residual: Shape | None, options: tuple[Any, ...]
) -> tuple[Layout, Window]:
    """The checks take longer than a small convolution, and their answer depends on shapes only."""
    op = "fused_conv2d"
    layout, window = conv_window(op, x, weight, *options)
    if bias not in (None, weight[:1]):
        raise InvalidArgument(f"{op}: a bias of shape {bias} does not suit {weight[0]} filters.")
    if residual is not None:
        _, channels, image = image_of(op, x, layout)
        as_nchw = window.result_shape((x[0], channels, *image), weight)
        result = tuple(as_nchw["NCHW".index(axis)] for axis in layout)
        checks.broadcast(op, result, checks.with_rank(op, "residual", residual, layout))
    return layout, window


@call
def fused_conv2d_transpose(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, activation: Activation = NO_ACTIVATION
) -> Tensor:
    """``activation(conv2d_transpose(x, weight) + bias)``, with the filters' size as the stride."""
    op = "fused_conv2d_transpose"
    channels, filters, *_ = checks.require_rank(op, "weight", weight, ["in", "out", "H", "W"])
    if checks.require_rank(op, "x", x, Layout.NCHW)[1] != channels:
        raise InvalidArgument(f"{op}: x of shape {x.shape} does not have {channels} channels.")
    if bias is not None:
        checks.require_shape(op, "bias", bias, (filters,))
    return apply_to_image(op, Layout.NCHW, x, weight, bias, activation=activation)


@call
def squeeze_excitation_block(
    x: Tensor,
    first_weight: Tensor,
    first_bias: Tensor | None,
    second_weight: Tensor,
    second_bias: Tensor | None,
    *,
    first: Activation = NO_ACTIVATION,
    second: Activation = NO_ACTIVATION,
) -> Tensor:
    op = "squeeze_excitation_block"
    channels = checks.require_rank(op, "x", x, Layout.NCHW)[1]
    squeezed = checks.require_rank(op, "weight", first_weight, ["out", "in", "1", "1"])[0]
    weights = first_weight, first_bias, second_weight, second_bias
    shapes = (squeezed, channels, 1, 1), (squeezed,), (channels, squeezed, 1, 1), (channels,)
    for name, weight, shape in zip(["weight", "bias"] * 2, weights, shapes, strict=True):
        if weight is not None:
            checks.require_shape(op, name, weight, shape)
    return apply_to_image(op, Layout.NCHW, x, *weights, first=first, second=second)


@call
def fc(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    in_num_col_dims: int = 1,
    activation: Activation = NO_ACTIVATION,
) -> Tensor:
    depth, width = checks.require_rank("fc", "weight", weight, ["in", "out"])
    if math.prod(x.shape[in_num_col_dims:]) != depth:
        raise InvalidArgument(f"fc: x of shape {x.shape} does not have rows of {depth} values.")
    if bias is not None:
        checks.require_shape("fc", "bias", bias, (width,))
    return apply("fc", x, weight, bias, leading=in_num_col_dims, activation=activation)
