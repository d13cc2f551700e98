"""A convolution whose taps are moved by offsets, which differ from pixel to pixel."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.conv import Window, checked_window
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Ints, Operand, lowers
from paddle_ref.kernels.sampling import sample, sample_grad


@kernel(
    shape=lambda x, offset, weight, *_, **__: (x.shape[0], weight.shape[0], *offset.shape[2:]),
    error=[SUMS],
)
def deformable_conv(
    x: Array, offset: Array, weight: Array, mask: Array | None, *, window: Window
) -> Array:
    """The channels form groups that share their offsets. ``mask`` has a factor for each tap."""
    images, positions, factors = _taps(x, offset, weight.shape, mask, window)
    columns = _as_columns(sample(images, positions) * factors, offset.shape, weight.shape, window)
    out = weight.reshape(window.groups, -1, weight[0].size) @ columns
    return out.reshape(len(x), len(weight), *offset.shape[2:])


@gradient(deformable_conv, first_order_only=True)
def deformable_conv_grad(
    x: Array, offset: Array, weight: Array, mask: Array | None, out_grad: Array, *, window: Window
) -> tuple[Array, Array, Array, Array | None]:
    images, positions, factors = _taps(x, offset, weight.shape, mask, window)
    taps, filters = sample(images, positions), weight.reshape(window.groups, -1, weight[0].size)
    columns = _as_columns(taps * factors, offset.shape, weight.shape, window)
    grad = out_grad.reshape(len(x), *filters.shape[:2], columns.shape[-1])
    taps_grad = (filters.mT @ grad).reshape(taps.shape)
    x_grad, by_axis = sample_grad(images, positions, taps_grad * factors)
    offset_grad = np.stack([each.reshape(-1, columns.shape[-1]) for each in by_axis], 1)
    return (
        x_grad.reshape(x.shape),
        offset_grad.reshape(offset.shape),
        (grad @ columns.mT).sum(0).reshape(weight.shape),
        None if mask is None else (taps_grad * taps).sum(1).reshape(mask.shape),
    )


def _taps(
    x: Array, offset: Array, weight: Shape, mask: Array | None, window: Window
) -> tuple[Array, list[Array], Any]:
    """Each group of channels as an image of its own, where it is read, and the mask's factors."""
    groups, grid = offset.shape[1] // (2 * math.prod(weight[2:])), (*weight[2:], *offset.shape[2:])
    count, points = len(x) * groups, math.prod(grid)
    shifts, indices = offset.reshape(count, *grid[:2], 2, *grid[2:]), np.indices(grid, sparse=True)
    positions = []
    for axis in (0, 1):
        usual = indices[axis] * window.dilation[axis] + indices[2 + axis] * window.stride[axis]
        usual = (usual - window.padding[axis][0]).astype(x.dtype)
        positions.append((usual + shifts[:, :, :, axis]).reshape(count, points))
    images = x.reshape(count, x.shape[1] // groups, *x.shape[2:])
    return images, positions, 1 if mask is None else mask.reshape(count, 1, points)


def _as_columns(taps: Array, offset: Shape, weight: Shape, window: Window) -> Array:
    return taps.reshape(offset[0], window.groups, math.prod(weight[1:]), math.prod(offset[2:]))


@lowers(deformable_conv)
def _deformable_conv(
    op: str,
    x: Operand,
    offset: Operand,
    weight: Operand,
    mask: Operand | None,
    *,
    strides: Ints,
    paddings: Ints,
    dilations: Ints,
    deformable_groups: int,
    groups: int,
    im2col_step: int = 1,
) -> Any:
    """``im2col_step`` says only how many images Paddle takes at a time."""
    options = tuple(strides), tuple(paddings), "EXPLICIT", tuple(dilations), groups
    _, window = checked_window(op, x.shape, weight.shape, "NCHW", *options)
    if x.shape[1] % checks.positive(op, "deformable_groups", deformable_groups):
        raise InvalidArgument(
            f"{op}: {x.shape[1]} channels do not make {deformable_groups} groups."
        )
    batch, _, *sizes = window.result_shape(x.shape, weight.shape)
    taps = deformable_groups * math.prod(weight.shape[2:])
    checks.require_shape(op, "offset", offset, (batch, 2 * taps, *sizes))
    if mask:
        checks.require_shape(op, "mask", mask, (batch, taps, *sizes))
    return {"window": window}
