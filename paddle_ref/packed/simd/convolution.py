"""The predictor's kernels. They prepare the arrays, and call the compiled loops."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.core.layout import blocked_shape
from paddle_ref.kernels import fused
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.kernels.fused import Activation
from paddle_ref.packed.blocked import as_nchw, blocks_of, element_wise
from paddle_ref.packed.replay import buffer, computed, contiguous, perform
from paddle_ref.packed.simd import dense, depthwise, excitation, team
from paddle_ref.packed.simd.epilogue import as_numbers
from paddle_ref.packed.simd.micro_kernel import PANEL_WIDTH
from paddle_ref.packed.simd.panels import pack_columns

Pack = Callable[..., Any]
NO_BIAS, NO_RESIDUAL = np.empty((0, 0), np.float32), np.empty((0,) * 5, np.float32)
ONE_PIXEL = (1, 1), Window.side_by_side((1, 1))


def fused_conv2d(
    pack: Pack,
    x: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    *,
    window: Window,
    activation: Activation,
) -> Array:
    out = buffer(*_result_shape(x.shape, weight.shape, window))
    if residual is not None and blocks_of(residual).shape != out.shape:  # one is broadcast
        sums = fused_conv2d(pack, x, weight, bias, None, window=window, activation=Activation())
        return computed(fused.activated, element_wise(np.add, sums, residual), activation)
    if not out.size:
        return as_nchw(out)
    x = blocks_of(contiguous(x))
    bias = NO_BIAS if bias is None else contiguous(bias).reshape(-1, out.shape[4])
    residual = NO_RESIDUAL if residual is None else blocks_of(contiguous(residual))
    rest = (bias, residual, out, weight.shape[2:], window, as_numbers(activation))
    if window.groups == 1:
        dense.convolve(x, pack(weight, _for_dense), *rest)
    elif window.groups == len(weight) and weight.shape[1] == 1:
        depthwise.convolve(x, pack(weight, _for_depthwise), *rest)
    else:
        perform(_by_group, x, pack(weight, _for_groups(window.groups)), *rest)
    return as_nchw(out)


def fused_conv2d_transpose(
    pack: Pack, x: Array, weight: Array, bias: Array | None, *, activation: Activation
) -> Array:
    """A 1 by 1 convolution computes an output patch for each input pixel. Then the patches are
    copied to their places.
    """
    (batch, _, height, width), (_, filters, rows, columns) = x.shape, weight.shape
    out = buffer(*blocked_shape((batch, filters, height * rows, width * columns)))
    if not out.size:
        return as_nchw(out)
    blocks, block = out.shape[1], out.shape[4]
    patches = buffer(batch, 1, height, width, weight[0].size)
    if bias is not None:
        repeated = buffer(blocks, rows * columns, block)
        perform(np.copyto, repeated, contiguous(bias).reshape(blocks, 1, block))
        bias = repeated.reshape(1, -1)
    rest = (NO_RESIDUAL, patches, *ONE_PIXEL, as_numbers(activation))
    x, panels = blocks_of(contiguous(x)), pack(weight, _for_patches)
    dense.convolve(x, panels, NO_BIAS if bias is None else bias, *rest)
    line = np.dtype((np.void, 4 * columns * block))  # NumPy copies a short last axis slowly
    lines = patches.view(line).reshape(batch, height, width, blocks, rows)
    target = out.reshape(batch, blocks, height, rows, -1).view(line)
    perform(np.copyto, target, lines.transpose(0, 3, 1, 4, 2))
    return as_nchw(out)


def fc(
    pack: Pack, x: Array, weight: Array, bias: Array | None, *, leading: int, activation: Activation
) -> Array:
    """A 1 by 1 convolution, whose pixels are the rows of ``x``."""
    if not x.size or not weight.size:
        return computed(fused.fc, x, weight, bias, leading=leading, activation=activation)
    pixels = contiguous(x).reshape(1, 1, 1, -1, len(weight))
    out = buffer(1, 1, 1, math.prod(x.shape[:leading]), weight.shape[1])
    bias = NO_BIAS if bias is None else contiguous(bias)[None]
    panels = pack(weight, pack_columns)
    dense.convolve(pixels, panels, bias, NO_RESIDUAL, out, *ONE_PIXEL, as_numbers(activation))
    return out.reshape(*x.shape[:leading], -1)


def squeeze_excitation_block(
    pack: Pack, x: Array, *weights: Any, first: Activation, second: Activation
) -> Array:
    x, layers = blocks_of(contiguous(x)), []
    out = buffer(*x.shape)
    for weight, bias, activation in zip(weights[::2], weights[1::2], (first, second), strict=True):
        bias = NO_BIAS if bias is None else contiguous(bias)[None]
        layers.append((pack(weight, _for_dense), bias, as_numbers(activation)))
    if out.size:
        rows = team.scratch(3, max(weights[0].shape[:2]) + PANEL_WIDTH)
        perform(excitation.excite, x, out, rows, *layers)
    return as_nchw(out)


@functools.lru_cache(maxsize=512)
def _result_shape(image: Shape, weight: Shape, window: Window) -> Shape:
    return blocked_shape(window.result_shape(image, weight))


def _for_dense(weight: Array) -> Array:
    return dense.pack_filters(weight, block=blocked_shape(weight.shape)[4])


def _for_patches(weight: Array) -> Array:
    """Pack one filter for each element of a patch. They are ordered by block, row, column, and
    channel in the block.
    """
    channels, blocks, rows, columns, block = blocked_shape(weight.shape)
    by_block = weight.reshape(channels, blocks, block, rows, columns)
    return _for_dense(by_block.transpose(1, 3, 4, 2, 0).reshape(-1, channels, 1, 1))


def _for_depthwise(weight: Array) -> Array:
    return depthwise.pack_channels(weight, block=blocked_shape(weight.swapaxes(0, 1).shape)[4])


@functools.cache
def _for_groups(groups: int) -> Callable[[Array], list[Array]]:
    return lambda weight: [dense.pack_filters(w, w.shape[1]) for w in np.split(weight, groups)]


def _by_group(
    x: Array, packs: list[Array], bias: Array, residual: Array, out: Array, *options: Any
) -> None:
    """Run each group as a separate convolution, on an image that has one block."""
    groups = len(packs)
    biases = bias.reshape(groups, 1, -1) if len(bias) else [NO_BIAS] * groups
    residuals = _regrouped(residual, groups) if len(residual) else [NO_RESIDUAL] * groups
    outs = _regrouped(out, groups)
    for arrays in zip(_regrouped(x, groups), packs, biases, residuals, outs, strict=True):
        dense.convolve(*arrays, *options)
    by_pixel = np.moveaxis(outs[:, :, 0], 0, 3).reshape(len(out), *out.shape[2:4], -1, out.shape[4])
    out[:] = np.moveaxis(by_pixel, 3, 1)


def _regrouped(blocks: Array, groups: int) -> Array:
    """A copy with the axes (group, batch, 1, row, column, channel in the group)."""
    batch, _, height, width, _ = blocks.shape
    by_pixel = np.moveaxis(blocks, 1, 3).reshape(batch, 1, height, width, groups, -1)
    return np.moveaxis(by_pixel, 4, 0).copy()
