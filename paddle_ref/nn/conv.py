"""Convolution layers."""

import math
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.functional.conv import conv2d, pair
from paddle_ref.nn.initializer import Normal
from paddle_ref.nn.layer import Layer


class Conv2D(Layer):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(dtype=dtype)
        checks.left_at_default("Conv2D", padding_mode=padding_mode == "zeros")
        checks.one_of("Conv2D", "data_format", data_format, ["NCHW", "NHWC"])
        in_channels = checks.positive("Conv2D", "in_channels", in_channels)
        if in_channels % checks.positive("Conv2D", "groups", groups):
            raise InvalidArgument(f"Conv2D: {in_channels} channels do not make {groups} groups.")
        window = pair("Conv2D", "kernel_size", kernel_size)
        self._options = (stride, padding, dilation, groups, data_format)
        he_normal = Normal(0.0, math.sqrt(2 / (in_channels * math.prod(window))))
        shape = [out_channels, in_channels // groups, *window]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=he_normal)
        self.bias = self.create_parameter([out_channels], bias and bias_attr, is_bias=True)

    def forward(self, x: Tensor) -> Tensor:
        return conv2d(x, self.weight, self.bias, *self._options)

    def extra_repr(self) -> str:
        (filters, depth, *window), (*_, groups, data_format) = self.weight.shape, self._options
        return f"{depth * groups}, {filters}, kernel_size={window}, data_format={data_format}"
