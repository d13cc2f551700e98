"""Resizing, one axis at a time. Each output is a weighted sum of a few inputs: its taps."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel

Taps = tuple[Array, Array]  # positions and weights, both with the axes (tap, output)


class Resize(NamedTuple):
    """How one axis changes. ``step`` is the distance in the input between two outputs."""

    axis: int
    size: int
    step: float
    method: str  # nearest, linear, cubic or area
    half_pixel: bool  # positions are those of the pixels' centres
    antialias: bool


@kernel()
def bilinear_interp(x: Array, *, resizes: tuple[Resize, ...]) -> Array:
    return resample(x, {resize.axis: _taps(x.shape[resize.axis], resize) for resize in resizes})


@gradient(bilinear_interp)
def bilinear_interp_grad(out_grad: Array, *, x_shape: Shape, resizes: tuple[Resize, ...]) -> Array:
    taps = {resize.axis: _taps(x_shape[resize.axis], resize) for resize in resizes}
    return resample_grad(out_grad, taps, x_shape)


for _mode in ("nearest", "linear", "trilinear", "bicubic"):
    alias(f"{_mode}_interp", "bilinear_interp")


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


def _taps(old: int, resize: Resize) -> Taps:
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
