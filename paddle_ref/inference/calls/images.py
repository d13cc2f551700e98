"""Convolution, pooling, resizing and padding."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from paddle_ref.core.errors import Unimplemented
from paddle_ref.eager.apply import apply_to_image
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import CALLS, Floats, Ints, call
from paddle_ref.nn import functional
from paddle_ref.nn.functional.conv import conv_window, transposed_window
from paddle_ref.nn.functional.windows import image_of, pair

Algorithm = Literal["EXPLICIT", "SAME", "VALID"]


def _padding(paddings: Ints, algorithm: str) -> Any:
    return paddings if algorithm == "EXPLICIT" else algorithm


# These two have the names and the locals of their eager twins, by which jit.save knows them.
def _convolution(op: str) -> Callable[..., Tensor]:
    def conv2d(
        x: Tensor,
        weight: Tensor,
        *,
        strides: Ints = (1, 1),
        paddings: Ints = (0, 0),
        padding_algorithm: Algorithm = "EXPLICIT",
        dilations: Ints = (1, 1),
        groups: int = 1,
        data_format: str = "NCHW",
    ) -> Tensor:
        padding = _padding(paddings, padding_algorithm)
        options = (strides, padding, dilations, groups, data_format)
        layout, window = conv_window(op, tuple(x.shape), tuple(weight.shape), *options)
        return apply_to_image(op, layout, x, weight, **window._asdict())

    return conv2d


def _transposed_convolution(op: str) -> Callable[..., Tensor]:
    def conv2d_transpose(
        x: Tensor,
        weight: Tensor,
        *,
        strides: Ints = (1, 1),
        paddings: Ints = (0, 0),
        output_padding: Ints = (),
        output_size: Ints = (),
        padding_algorithm: Algorithm = "EXPLICIT",
        dilations: Ints = (1, 1),
        groups: int = 1,
        data_format: str = "NCHW",
    ) -> Tensor:
        padding = _padding(paddings, padding_algorithm)
        options = (strides, padding, output_padding or 0, dilations, groups, output_size or None)
        layout, attrs = transposed_window(op, x, weight, *options, data_format)
        return apply_to_image(op, layout, x, weight, **attrs)

    return conv2d_transpose


for _op in ("conv2d", "depthwise_conv2d"):
    CALLS[_op], CALLS[f"{_op}_transpose"] = (
        _convolution(_op),
        _transposed_convolution(f"{_op}_transpose"),
    )


@call
def pool2d(
    x: Tensor,
    *,
    kernel_size: Ints,
    pooling_type: Literal["max", "avg"],
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    padding_algorithm: Algorithm = "EXPLICIT",
    ceil_mode: bool = False,
    exclusive: bool = True,
    global_pooling: bool = False,
    adaptive: bool = False,
    data_format: str = "NCHW",
) -> Tensor:
    if global_pooling:
        adaptive, kernel_size = True, (1, 1)
    if adaptive and pooling_type == "avg":
        return functional.adaptive_avg_pool2d(x, kernel_size, data_format)
    options = (kernel_size, strides, _padding(paddings, padding_algorithm))
    if adaptive:
        options = _even_windows("pool2d", x, kernel_size, data_format)
    if pooling_type == "max":
        return functional.max_pool2d(x, *options, ceil_mode=ceil_mode, data_format=data_format)
    return functional.avg_pool2d(x, *options, ceil_mode, exclusive, data_format=data_format)


@call
def max_pool2d_with_index(
    x: Tensor,
    *,
    kernel_size: Ints,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    global_pooling: Literal[False] = False,
    adaptive: bool = False,
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:
    options = (kernel_size, strides, paddings)
    if adaptive:
        options = _even_windows("max_pool2d_with_index", x, kernel_size, "NCHW")
    return functional.max_pool2d(x, *options, return_mask=True, ceil_mode=ceil_mode)


def _even_windows(op: str, x: Tensor, size: Ints, data_format: str) -> tuple[Any, Any, Any]:
    """Adaptive windows that tile the image exactly are ordinary ones."""
    window, rest = np.divmod(
        image_of(op, tuple(x.shape), data_format)[2], pair(op, "output_size", size)
    )
    if rest.any():
        raise Unimplemented(f"{op}: an adaptive maximum needs a size that divides {x.shape}.")
    return window, window, 0


def _interpolation(mode: str) -> Callable[..., Tensor]:
    corners: Any = Literal[False] if mode == "nearest" else bool

    def run(
        x: Tensor,
        *,
        size_tensor: Ints = (),
        out_size: Ints = (),
        scale_tensor: Floats = (),
        scale: Floats = (),
        out_d: int = -1,
        out_h: int = -1,
        out_w: int = -1,
        interp_method: str = mode,
        align_corners: corners = False,
        align_mode: int = 1,
        data_format: str = "NCHW",
    ) -> Tensor:
        """Of the ways to give the new size, the first that is present decides."""
        size, factors = size_tensor or out_size, scale_tensor or scale
        if not size and min(factors, default=0) <= 0:
            size = [out_d, out_h, out_w][5 - x.ndim :]
        spatial = "DHW"[5 - x.ndim :]
        data_format = f"NC{spatial}" if data_format.startswith("NC") else f"N{spatial}C"
        options = (interp_method, align_corners, align_mode, data_format)
        return functional.interpolate(x, size or None, None if size else factors, *options)

    return run


for _mode in ("nearest", "linear", "bilinear", "trilinear", "bicubic"):
    CALLS[f"{_mode}_interp"] = _interpolation(_mode)


@call
def pad(x: Tensor, *, paddings: Ints, pad_value: float = 0.0) -> Tensor:
    return functional.pad(x, paddings, value=pad_value)


@call
def pad3d(
    x: Tensor,
    *,
    paddings: Ints,
    mode: str = "constant",
    pad_value: float = 0.0,
    data_format: str = "NCDHW",
) -> Tensor:
    return functional.pad(x, paddings, mode, pad_value, data_format)
