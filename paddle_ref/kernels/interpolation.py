"""Resizing, one axis at a time. Each output is a weighted sum of a few inputs: its taps."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import float64, int32, int64, uint8
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.registry import register_kernel
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel
from paddle_ref.kernels.errors import RESAMPLING
from paddle_ref.kernels.lowering import Call, Floats, Ints, Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN

Taps = tuple[Array, Array]  # positions and weights, both with the axes (tap, output)

# For each mode: its method along one axis, and the ranks that it takes.
MODES = {
    "nearest": ("nearest", [3, 4, 5]),
    "area": ("area", [3, 4, 5]),
    "linear": ("linear", [3]),
    "bilinear": ("linear", [4]),
    "trilinear": ("linear", [5]),
    "bicubic": ("cubic", [4]),
}


class Resize(NamedTuple):
    """How one axis changes. ``step`` is the distance in the input between two outputs."""

    axis: int
    size: int
    step: float
    method: str  # nearest, linear, cubic or area
    half_pixel: bool  # positions are those of the pixels' centres
    antialias: bool


@kernel(error=[RESAMPLING])
def bilinear_interp(x: Array, *, resizes: tuple[Resize, ...]) -> Array:
    return resample(x, {resize.axis: taps_of(x.shape[resize.axis], resize) for resize in resizes})


@gradient(bilinear_interp)
def bilinear_interp_grad(out_grad: Array, *, x_shape: Shape, resizes: tuple[Resize, ...]) -> Array:
    taps = {resize.axis: taps_of(x_shape[resize.axis], resize) for resize in resizes}
    return resample_grad(out_grad, taps, x_shape)


for _mode in ("nearest", "linear", "trilinear", "bicubic"):
    alias(f"{_mode}_interp", "bilinear_interp")
alias("interp_antialias", "bilinear_interp")
RESAMPLING.difference_update(["nearest_interp", "nearest_interp_grad"])  # they only copy
_LABELS = (uint8, int32, int64)
register_kernel("nearest_interp", bilinear_interp, dtypes=_LABELS)


def spatial_axes(ndim: int, data_format: str) -> range:
    return range(2, ndim) if data_format.startswith("NC") else range(1, ndim - 1)


def _targets(
    x: Operand,
    *,
    size_tensor: Ints,
    out_size: Ints,
    scale_tensor: Floats,
    scale: Floats,
    out_d: int,
    out_h: int,
    out_w: int,
    data_format: str,
    **_: Any,
) -> list[tuple[int, int, float | None]]:
    """Each axis, its new size and any factor. Of the ways to say it, the first given decides."""
    axes = spatial_axes(x.ndim, data_format)
    sizes, factors = size_tensor or out_size, scale_tensor or scale
    if not sizes and min(factors, default=0) <= 0:
        sizes = [out_d, out_h, out_w][5 - x.ndim :]
    if len(sizes or factors) not in (1, len(axes)):
        raise InvalidArgument(
            f"interpolate: {len(axes)} axes are resized, but {list(sizes or factors)} is given."
        )
    if sizes:
        return [(axis, size, None) for axis, size in zip(axes, itertools.cycle(sizes))]
    scaled = [(axis, x.shape[axis] * by, by) for axis, by in zip(axes, itertools.cycle(factors))]
    return [(axis, UNKNOWN if math.isnan(new) else int(new), by) for axis, new, by in scaled]


def _resized_shape(x: Operand, **options: Any) -> Shape:
    sizes = {axis: size for axis, size, _ in _targets(x, **options)}
    return tuple(sizes.get(axis, size) for axis, size in enumerate(x.shape))


@lowers(
    "nearest_interp", "linear_interp", "bilinear_interp", "trilinear_interp", shape=_resized_shape
)
@lowers("bicubic_interp", "interp_antialias", shape=_resized_shape)
def _interpolate(
    op: str,
    x: Operand,
    *,
    size_tensor: Ints = (),
    out_size: Ints = (),
    scale_tensor: Floats = (),
    scale: Floats = (),
    out_d: int = -1,
    out_h: int = -1,
    out_w: int = -1,
    interp_method: str = "",
    align_corners: bool = False,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> Any:
    mode, antialias = interp_method or op.removesuffix("_interp"), op == "interp_antialias"
    method, ranks = MODES[checks.one_of("interpolate", "mode", mode, list(MODES))]
    if x.ndim not in ranks or not x.size:
        raise InvalidArgument(
            f"interpolate: the mode {mode} cannot resize the shape {list(x.shape)}."
        )
    if align_corners and method in ("nearest", "area"):
        raise InvalidArgument(f"interpolate: the mode {mode} has no align_corners.")
    given: dict[str, Any] = {"size_tensor": size_tensor, "out_size": out_size, "scale": scale}
    given |= {"scale_tensor": scale_tensor, "out_d": out_d, "out_h": out_h, "out_w": out_w}
    given |= {"data_format": data_format, "interp_method": mode}
    if mode == "nearest" and x.dtype.kind != "float" and x.dtype not in _LABELS:
        return Call("cast", Call(op, Call("cast", x, dtype=float64), **given), dtype=x.dtype)
    resizes = []
    for axis, new, factor in _targets(x, **given):
        if new < 1:
            raise InvalidArgument(f"interpolate: axis {axis} would have the size {new}.")
        step = 1 / factor if factor else x.shape[axis] / new
        step = (x.shape[axis] - 1) / max(new - 1, 1) if align_corners else step
        if new == 1 and (align_corners or (mode in ("bilinear", "bicubic") and not antialias)):
            step = 0  # Paddle then samples the first edge, and not the centre
        half_pixel = antialias or (not align_corners and (align_mode == 0 or method == "cubic"))
        resizes.append(Resize(axis, new, step, method, half_pixel, antialias))
    if all(resize.size == x.shape[resize.axis] for resize in resizes):  # Paddle only copies it
        resizes = [resize._replace(step=1) for resize in resizes]
    return {"resizes": tuple(resizes)}


def resample(x: Array, taps: Mapping[int, Taps]) -> Array:
    for axis, (positions, weights) in taps.items():
        if len(positions) == 1:  # a lone tap has the weight 1
            x = x.take(positions[0], axis)
            continue
        weights = weights.astype(x.dtype).reshape(*weights.shape, *[1] * (x.ndim - axis - 1))
        x = np.asarray(sum(x.take(p, axis) * w for p, w in zip(positions, weights, strict=True)))
    return x


def resample_grad(out_grad: Array, taps: Mapping[int, Taps], x_shape: Shape) -> Array:
    for axis, (positions, weights) in taps.items():
        matrix = np.zeros((positions.shape[1], x_shape[axis]), out_grad.dtype)
        np.add.at(matrix, (np.arange(len(matrix)), positions), weights)
        out_grad = np.moveaxis(np.tensordot(out_grad, matrix, (axis, 0)), -1, axis)
    return out_grad


def area_taps(old: int, new: int) -> Taps:
    """Each output is the mean of all the inputs that it overlaps."""
    starts, stops = np.arange(new) * old // new, -(-np.arange(1, new + 1) * old // new)
    positions = starts + np.arange((stops - starts).max())[:, None]
    return np.minimum(positions, old - 1), (positions < stops) / (stops - starts)


def taps_of(old: int, resize: Resize) -> Taps:
    if resize.method == "area":
        return area_taps(old, resize.size)
    outputs, step = np.arange(resize.size), resize.step
    if resize.method == "nearest":  # on a border between pixels, Paddle's float32 decides
        nearest = (np.float32(step) * outputs.astype(np.float32)).astype(int)
        return np.minimum(nearest, old - 1)[None], np.ones((1, resize.size))
    at = (outputs + 0.5) * step - 0.5 if resize.half_pixel else outputs * step
    stretch = max(resize.step, 1) if resize.antialias else 1
    reach = int(np.ceil(stretch * (2 if resize.method == "cubic" else 1)))
    positions = np.floor(at).astype(int) + np.arange(1 - reach, 1 + reach)[:, None]
    distance = np.abs(positions - at) / stretch
    if resize.method == "cubic":
        weights = cubic_weight(distance, -0.5) if resize.antialias else cubic_weight(distance)
    else:
        weights = np.maximum(1 - distance, 0)
    if resize.antialias:  # at the border the filter is cut off, instead of repeating the edge
        weights *= (positions >= 0) & (positions < old)
        weights /= weights.sum(axis=0)
    return positions.clip(0, old - 1), weights


def cubic_weight(d: Array, sharpness: float = -0.75) -> Array:
    """Keys's cubic convolution: the weight of a pixel at the distance ``d``."""
    near = ((sharpness + 2) * d - (sharpness + 3)) * d * d + 1
    return np.where(d <= 1, near, sharpness * (d - 1) * (d - 2) ** 2 * (d < 2))
