"""Making an image larger or smaller: by interpolation, or by padding."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.interpolation import MODES, spatial_axes
from paddle_ref.nn.functional.pooling import adaptive_avg_pool2d

_FORMATS = {3: ["NCW", "NCL", "NWC", "NLC"], 4: ["NCHW", "NHWC"], 5: ["NCDHW", "NDHWC"]}


def interpolate(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resize the spatial axes to ``size``, or by ``scale_factor``. ``mode`` chooses the
    interpolation method, such as ``"nearest"`` or ``"bilinear"``.
    """
    op, mode = "interpolate", checks.one_of("interpolate", "mode", mode.lower(), list(MODES))
    if checks.tensor(op, x).ndim not in MODES[mode][1]:
        raise InvalidArgument(f"{op}: the mode {mode} cannot resize the shape {x.shape}.")
    if (size is None) == (scale_factor is None):
        raise InvalidArgument(f"{op}: give either size or scale_factor.")
    if antialias and mode not in ("bilinear", "bicubic"):
        raise InvalidArgument(f"{op}: the mode {mode} has no antialias.")
    data_format = _checked_format(op, x, data_format)
    axes = spatial_axes(x.ndim, data_format)
    attrs: dict[str, Any] = {"align_corners": align_corners, "align_mode": align_mode}
    if size is None:
        factors = checks.numbers(op, "each factor", scale_factor)
        factors *= len(axes) if len(factors) == 1 else 1
        if len(factors) != len(axes) or min(factors) <= 0:
            raise InvalidArgument(
                f"{op}: {len(axes)} axes need positive factors, not {list(factors)}."
            )
        if recompute_scale_factor or mode == "area":
            size = [math.trunc(x.shape[a] * by) for a, by in zip(axes, factors, strict=True)]
        else:
            attrs["scale"] = factors
    if isinstance(size, Tensor) and size.ndim:
        attrs["out_size"] = size.astype("int32")
    elif size is not None:
        sizes = size.tolist() if isinstance(size, np.ndarray) else size
        sizes = [
            math.floor(n) if isinstance(n, float | np.floating) else n for n in checks.listed(sizes)
        ]
        attrs["size_tensor"] = sizes * len(axes) if len(sizes) == 1 else sizes
    if mode == "area" and x.ndim < 5 and not align_corners:
        return _averaged(x, attrs.get("out_size", attrs.get("size_tensor")), axes)
    kernel = "trilinear" if mode == "area" else mode
    attrs["interp_method"] = mode
    attrs["data_format"] = _FORMATS[4][axes[0] == 1]  # phi has these two names for every rank
    return apply("interp_antialias" if antialias else f"{kernel}_interp", x, **attrs)


def upsample(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Resize an image. This is another name for ``interpolate``."""
    return interpolate(x, size, scale_factor, mode, align_corners, align_mode, data_format)


def _averaged(x: Tensor, sizes: Any, axes: range) -> Tensor:
    """Resizing by area is adaptive pooling. A row is pooled as an image that is one pixel high."""
    if x.ndim == 4:
        return adaptive_avg_pool2d(x, sizes, _FORMATS[4][axes[0] == 1])
    image = _averaged(x.unsqueeze(axes[0]), [1, *sizes], axes)
    return image.squeeze(axes[0])


def pad(
    x: Tensor,
    pad: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """Pad a tensor. ``pad`` has two widths for each padded axis, beginning with the last axis. If
    it covers every axis, it begins with the first, unless ``pad_from_left_axis`` is false.
    """
    checks.one_of("pad", "mode", mode, ["constant", "reflect", "replicate", "circular"])
    ndim = checks.tensor("pad", x).ndim
    numbers = list(pad if isinstance(pad, list | tuple) else checks.integers("pad", "pad", pad))
    pairs = list(zip(numbers[::2], numbers[1::2], strict=False))
    is_spatial = ndim in _FORMATS and len(pairs) == ndim - 2
    if len(numbers) % 2 or len(pairs) > ndim or not (is_spatial or mode == "constant"):
        raise InvalidArgument(f"pad: {numbers} does not suit {x.shape} in the mode {mode}.")
    if is_spatial:
        return _pad_as_volume(x, numbers, mode, value, _checked_format("pad", x, data_format))
    if not (len(pairs) == ndim and pad_from_left_axis):
        pairs = [(0, 0)] * (ndim - len(pairs)) + pairs[::-1]
    paddings = [margin for pair in pairs for margin in pair]
    return apply("pad", x, paddings=paddings, pad_value=value) if ndim else x.clone()


def _pad_as_volume(
    x: Tensor, margins: list[Any], mode: str, value: float, data_format: str
) -> Tensor:
    """Paddle pads the spatial axes with one kernel, which takes three of them."""
    first, missing = spatial_axes(x.ndim, data_format)[0], 5 - x.ndim
    new_axes = list(range(first, first + missing))
    attrs = {"mode": mode, "pad_value": value, "data_format": _FORMATS[5][first == 1]}
    volume = x.unsqueeze(new_axes) if missing else x
    out = apply("pad3d", volume, paddings=margins + [0, 0] * missing, **attrs)
    return out.squeeze(new_axes) if missing else out


def _checked_format(op: str, x: Tensor, data_format: str | None) -> str:
    formats = _FORMATS[x.ndim]
    return checks.one_of(op, "data_format", (data_format or formats[0]).upper(), formats)
