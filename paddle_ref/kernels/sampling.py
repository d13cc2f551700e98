"""Reading an image between its pixels, at positions that a network has computed."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Operand, lowers


def sample(images: Array, positions: Sequence[Array]) -> Array:
    """Linear interpolation. Outside an image, everything is zero.

    ``images`` is [batch, channels, ...]. ``positions`` has an array [batch, points] for each of
    the other axes, in pixels. The result is [batch, channels, points].
    """
    pixels, rows = _channels_last(images), np.arange(len(images))[:, None]
    out = np.zeros((*positions[0].shape, images.shape[1]), images.dtype)
    for place, shares, _ in _corners(positions, images.shape[2:]):
        out += pixels[rows, place] * np.prod(shares, 0)[..., None]
    return out.mT


def sample_grad(
    images: Array, positions: Sequence[Array], out_grad: Array
) -> tuple[Array, list[Array]]:
    pixels, rows, grad = _channels_last(images), np.arange(len(images))[:, None], out_grad.mT
    pixels_grad, positions_grad = np.zeros_like(pixels), [np.zeros_like(p) for p in positions]
    for place, shares, slopes in _corners(positions, images.shape[2:]):
        np.add.at(pixels_grad, (rows, place), grad * np.prod(shares, 0)[..., None])
        pull = np.vecdot(grad, pixels[rows, place])
        for axis, slope in enumerate(slopes):
            positions_grad[axis] += pull * slope * math.prod([*shares[:axis], *shares[axis + 1 :]])
    return pixels_grad.mT.reshape(images.shape), positions_grad


def _channels_last(images: Array) -> Array:
    return images.reshape(*images.shape[:2], math.prod(images.shape[2:])).mT.copy()


def _corners(positions: Sequence[Array], sizes: Shape) -> Iterator[tuple[Any, Any, Any]]:
    """Each neighbouring pixel: its flat position, its share along each axis, and their slopes."""
    sides = []
    for position, size in zip(positions, sizes, strict=True):
        low, both = np.floor(position), []
        for pixel, share, slope in ((low, 1 - (position - low), -1), (low + 1, position - low, 1)):
            inside = (pixel >= 0) & (pixel < size)
            both.append((np.where(inside, pixel, 0).astype(int), share * inside, slope * inside))
        sides.append(both)
    for corner in itertools.product(*sides):
        pixels, shares, slopes = zip(*corner, strict=True)
        yield np.ravel_multi_index(pixels, sizes), shares, slopes


@kernel(error=[SUMS])
def grid_sample(
    x: Array, grid: Array, *, mode: str, padding_mode: str, align_corners: bool
) -> Array:
    positions, _ = _in_pixels(grid, x.shape[2:], mode, padding_mode, align_corners)
    return sample(x, positions).reshape(*x.shape[:2], *grid.shape[1:-1])


@gradient(grid_sample, first_order_only=True)
def grid_sample_grad(
    x: Array, grid: Array, out_grad: Array, *, mode: str, padding_mode: str, align_corners: bool
) -> tuple[Array, Array]:
    positions, slopes = _in_pixels(grid, x.shape[2:], mode, padding_mode, align_corners)
    x_grad, grads = sample_grad(x, positions, out_grad.reshape(*x.shape[:2], positions[0].shape[1]))
    by_axis = [grad * slope for grad, slope in zip(grads, slopes, strict=True)]
    return x_grad, np.stack(by_axis[::-1], -1).reshape(grid.shape)


def _in_pixels(
    grid: Array, sizes: Shape, mode: str, padding_mode: str, align_corners: bool
) -> tuple[list[Array], list[Array]]:
    """The grid runs from -1 to 1, and names the last axis first. This also gives the slopes."""
    positions, slopes, points = [], [], math.prod(grid.shape[1:-1])
    for axis, size in enumerate(sizes):
        start, span = (0, size - 1) if align_corners else (-0.5, size)
        along = (grid[..., -1 - axis].reshape(len(grid), points) + 1) * (span / 2)
        slope = np.full_like(along, span / 2)
        if padding_mode == "reflection" and span:
            along %= 2 * span
            slope[along > span] *= -1
            along = np.minimum(along, 2 * span - along)
        along += start
        if padding_mode != "zeros":
            slope *= (along > 0) & (along < size - 1)
            along = along.clip(0, size - 1)
        positions.append(np.rint(along) if mode == "nearest" else along)
        slopes.append(slope * (mode != "nearest"))
    return positions, slopes


@lowers(grid_sample, shape=lambda x, grid, **_: (*x.shape[:2], *grid.shape[1:-1]))
def _grid_sample(
    op: str,
    x: Operand,
    grid: Operand,
    *,
    mode: Literal["bilinear", "nearest"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool = True,
) -> Any:
    if x.ndim not in (4, 5) or grid.ndim != x.ndim or 0 in x.shape[2:]:
        raise InvalidArgument(f"{op}: x and grid must both have 4 or 5 axes, and x needs pixels.")
    checks.require_shape(op, "grid", grid, (x.shape[0], *grid.shape[1:-1], x.ndim - 2))
    return {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
