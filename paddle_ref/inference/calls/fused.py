"""The ops that only passes make."""

import math
from collections.abc import Sequence

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply, apply_to_image
from paddle_ref.eager.tensor import Tensor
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
        checks.require_rank(op, "residual", residual, list(layout))
        residual = Tensor(residual._dense.read_as(layout))
    tensors = (x, weight, bias, residual)
    return apply_to_image(op, layout, *tensors, window=window, activation=activation)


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
