"""Convolution layers."""

import math
from collections.abc import Callable
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.windows import pair
from paddle_ref.nn.functional.conv import conv2d, conv2d_transpose
from paddle_ref.nn.functional.resizing import pad
from paddle_ref.nn.functional.rows import conv1d, conv1d_transpose
from paddle_ref.nn.initializer import Normal
from paddle_ref.nn.layer import Layer


class _Convolution(Layer):
    _formats = ("NCHW", "NHWC")

    def __init__(self, channels: tuple[int, int], kernel_size: Any, **options: Any) -> None:
        super().__init__()
        op, groups = type(self).__name__, options["groups"]
        checks.one_of(op, "data_format", options["data_format"], self._formats)
        checks.positive(op, "groups", groups)
        for count in channels:
            if checks.positive(op, "the number of channels", count) % groups:
                raise InvalidArgument(f"{op}: {count} channels do not make {groups} groups.")
        self._in_channels, self._out_channels = channels
        self._kernel_size = self._for_each_axis("kernel_size", kernel_size)
        for name in ("stride", "dilation"):
            options[name] = self._for_each_axis(name, options[name])
        self._option_names = list(options)
        for name, value in options.items():  # users' subclasses read these, as `self._stride`
            setattr(self, f"_{name}", value)

    def _for_each_axis(self, name: str, value: Any, least: int = 1) -> list[int]:
        op, axes = type(self).__name__, len(self._formats[0]) - 2
        if len(checks.integers(op, name, value)) > axes:
            raise InvalidArgument(f"{op}: {name}, {value}, has more numbers than there are axes.")
        return list(pair(op, name, value, least)[:axes])

    def _conv_options(self) -> dict[str, Any]:
        return {name: getattr(self, f"_{name}") for name in self._option_names}

    def extra_repr(self) -> str:
        options = "".join(f", {name}={value}" for name, value in self._conv_options().items())
        return (
            f"{self._in_channels}, {self._out_channels}, kernel_size={self._kernel_size}{options}"
        )


class _Direct(_Convolution):
    _function: Callable[..., Tensor]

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
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str | None = None,
    ) -> None:
        options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        options["data_format"] = data_format or self._formats[0]
        super().__init__((in_channels, out_channels), kernel_size, **options)
        modes = ["zeros", "reflect", "replicate", "circular"]
        self._padding_mode = checks.one_of(type(self).__name__, "padding_mode", padding_mode, modes)
        he_normal = Normal(0.0, math.sqrt(2 / (in_channels * math.prod(self._kernel_size))))
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        self.weight = self.create_parameter(shape, weight_attr, dtype, False, he_normal, device)
        bias_attr = bias_attr if bias else False
        self.bias = self.create_parameter([out_channels], bias_attr, dtype, True, device=device)

    def forward(self, x: Tensor) -> Tensor:
        options = self._conv_options()
        if self._padding_mode != "zeros":
            sides = self._for_each_axis("padding", options["padding"], least=0)
            margins = [margin for margin in reversed(sides) for _ in range(2)]
            x = pad(x, margins, self._padding_mode, data_format=options["data_format"])
            options = options | {"padding": 0}
        return self._function(x, self.weight, self.bias, **options)


class Conv1D(_Direct):
    """A convolution along a sequence of the shape [batch, channels, length]."""

    _formats, _function = ("NCL", "NLC"), staticmethod(conv1d)


class Conv2D(_Direct):
    """A convolution over an image of the shape [batch, channels, height, width]."""

    _function = staticmethod(conv2d)


class _Transposed(_Convolution):
    """Each subclass has a signature of its own, because Paddle orders their options differently."""

    _function: Callable[..., Tensor]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        weight_attr: Any,
        bias_attr: Any,
        **options: Any,
    ) -> None:
        super().__init__((in_channels, out_channels), kernel_size, **options)
        shape = [in_channels, out_channels // options["groups"], *self._kernel_size]
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, output_size: Any = None) -> Tensor:
        return self._function(
            x, self.weight, self.bias, output_size=output_size, **self._conv_options()
        )


class Conv2DTranspose(_Transposed):
    """A transposed 2-D convolution with trainable weights, often used to enlarge images."""

    _function = staticmethod(conv2d_transpose)

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
    ) -> None:
        options = {"stride": stride, "padding": padding, "output_padding": output_padding}
        options |= {"dilation": dilation, "groups": groups, "data_format": data_format}
        super().__init__(in_channels, out_channels, kernel_size, weight_attr, bias_attr, **options)


class Conv1DTranspose(_Transposed):
    """A transposed convolution, which with a stride makes a sequence longer."""

    _formats, _function = ("NCL", "NLC"), staticmethod(conv1d_transpose)

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        dilation: Any = 1,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCL",
    ) -> None:
        options = {"stride": stride, "padding": padding, "output_padding": output_padding}
        options |= {"dilation": dilation, "groups": groups, "data_format": data_format}
        super().__init__(in_channels, out_channels, kernel_size, weight_attr, bias_attr, **options)
