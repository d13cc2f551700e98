"""The ops that only passes make."""

import math
from collections.abc import Sequence

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply, apply_to_image, as_image
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.fused import Activation
from paddle_ref.nn.functional.conv import conv_window

NO_ACTIVATION = Activation()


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
    op, padding = "fused_conv2d", paddings if padding_algorithm == "EXPLICIT" else padding_algorithm
    layout, window = conv_window(op, x, weight, strides, padding, dilations, groups, data_format)
    if bias is not None:
        checks.require_shape(op, "bias", bias, (len(weight),))
    if residual is not None:
        _require_fit(residual, x, weight, layout, window)
        residual = as_image(residual, layout)
    tensors = (x, weight, bias, residual)
    return apply_to_image(op, layout, *tensors, window=window, activation=activation)


def _require_fit(
    residual: Tensor, x: Tensor, weight: Tensor, layout: Layout, window: Window
) -> None:
    def as_nchw(image: Tensor) -> checks.Shape:
        shape = checks.require_rank("fused_conv2d", "the residual", image, layout)
        return tuple(shape[layout.index(axis)] for axis in Layout.NCHW)

    shape = window.result_shape(as_nchw(x), tuple(weight.shape))
    if any(size not in (1, full) for size, full in zip(as_nchw(residual), shape, strict=True)):
        raise InvalidArgument(
            f"fused_conv2d: a residual of shape {residual.shape} does not fit a result with "
            f"{shape[1]} channels of {shape[2]} by {shape[3]}, in a batch of {shape[0]}."
        )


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
