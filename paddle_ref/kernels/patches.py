"""Kernels that move the pixels of an image into its channels, or back."""

import math
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Ints, Launch, Operand, lowers
from paddle_ref.kernels.windows import add_windows, image_of, image_shape, padded, pair, windows_of


class Patches(NamedTuple):
    """Windows of ``taps`` pixels on an image of the size ``image``."""

    image: Shape
    taps: Shape
    window: Window

    @property
    def counts(self) -> Shape:
        return self.window.result_shape((0, 0, *self.image), (0, 0, *self.taps))[2:]


@kernel()
def unfold(x: Array, *, patches: Patches) -> Array:
    """Each window becomes one column."""
    (_, taps, window), (batch, channels) = patches, x.shape[:2]
    windows = windows_of(padded(x, window.padding), taps, window.stride, window.dilation)
    return windows.copy().reshape(batch, channels * math.prod(taps), math.prod(patches.counts))


@kernel(error=[SUMS])
def fold(x: Array, *, patches: Patches) -> Array:
    """Each column goes back to its window. Where windows overlap, they are added."""
    image, taps, window = patches
    windows = x.reshape(len(x), x.shape[1] // math.prod(taps), *taps, *patches.counts)
    return add_windows(windows, image, window.stride, window.padding, window.dilation).copy()


@gradient(unfold, error=[SUMS])
def unfold_grad(out_grad: Array, *, patches: Patches) -> Array:
    return fold(out_grad, patches=patches)


@gradient(fold)
def fold_grad(out_grad: Array, *, patches: Patches) -> Array:
    return unfold(out_grad, patches=patches)


def _unfolded_shape(x: Operand, **options: Ints) -> Shape:
    patches = _patches("unfold", x.shape[2:], **options)
    return x.shape[0], x.shape[1] * math.prod(patches.taps), math.prod(patches.counts)


@lowers(unfold, shape=_unfolded_shape)
def _unfold(
    op: str, x: Operand, *, kernel_sizes: Ints, strides: Ints, paddings: Ints, dilations: Ints
) -> Any:
    _, _, image = image_of(op, x.shape, "NCHW")
    return {"patches": _patches(op, image, kernel_sizes, strides, paddings, dilations)}


def _folded_shape(x: Operand, *, output_sizes: Ints, kernel_sizes: Ints, **_: Ints) -> Shape:
    return x.shape[0], x.shape[1] // math.prod(kernel_sizes), *output_sizes


@lowers(fold, shape=_folded_shape)
def _fold(
    op: str,
    x: Operand,
    *,
    output_sizes: Ints,
    kernel_sizes: Ints,
    strides: Ints,
    paddings: Ints,
    dilations: Ints,
) -> Any:
    _, depth, count = checks.require_rank(op, "x", x, ["batch", "channels * taps", "windows"])
    image = pair(op, "output_sizes", output_sizes)
    patches = _patches(op, image, kernel_sizes, strides, paddings, dilations)
    if depth % math.prod(patches.taps) or count != math.prod(patches.counts):
        raise InvalidArgument(
            f"{op}: the shape {list(x.shape)} does not hold {list(patches.counts)} windows "
            f"of {list(patches.taps)} pixels."
        )
    return {"patches": patches}


def _patches(
    op: str, image: Shape, kernel_sizes: Ints, strides: Ints, paddings: Ints, dilations: Ints
) -> Patches:
    """These ops give the margins in the order top, left, bottom, right."""
    if len(paddings) != 4 or min(paddings) < 0:
        raise InvalidArgument(f"{op}: padding {list(paddings)} is not 1, 2 or 4 margins.")
    margins = tuple(paddings[::2]), tuple(paddings[1::2])
    window = Window(pair(op, "strides", strides), margins, pair(op, "dilations", dilations), 1)
    patches = Patches(image, pair(op, "kernel_sizes", kernel_sizes), window)
    if any(count < 1 for count in patches.counts):
        raise InvalidArgument(f"{op}: {list(patches.taps)} pixels do not fit {list(image)}.")
    return patches


@kernel(layout=Layout.NCHW, only_moves=True)
def pixel_shuffle(x: Array, *, factor: int) -> Array:
    """Each group of ``factor * factor`` channels becomes a square of pixels."""
    batch, channels, height, width = x.shape
    squares = x.reshape(batch, channels // factor**2, factor, factor, height, width)
    out = squares.transpose(0, 1, 4, 2, 5, 3).copy()
    return out.reshape(*squares.shape[:2], height * factor, width * factor)


def _shuffled_shape(x: Operand, *, upscale_factor: int, data_format: str) -> Shape:
    layout, channels, image = image_of("pixel_shuffle", x.shape, data_format)
    sizes = [size * upscale_factor for size in image]
    return image_shape(layout, x.shape[0], channels // upscale_factor**2, sizes)


@lowers(pixel_shuffle, shape=_shuffled_shape)
def _pixel_shuffle(
    op: str, x: Operand, *, upscale_factor: int = 1, data_format: str = "NCHW"
) -> Any:
    layout, channels, _ = image_of(op, x.shape, data_format)
    if channels % checks.positive(op, "upscale_factor", upscale_factor) ** 2:
        raise InvalidArgument(f"{op}: {channels} channels do not fill squares of {upscale_factor}.")
    return Launch({"factor": upscale_factor}, layout=layout)


@gradient(pixel_shuffle)
def pixel_shuffle_grad(out_grad: Array, *, factor: int) -> Array:
    batch, channels, height, width = out_grad.shape
    height, width = height // factor, width // factor
    squares = out_grad.reshape(batch, channels, height, factor, width, factor)
    x_grad = np.transpose(squares, (0, 1, 3, 5, 2, 4)).copy()
    return x_grad.reshape(batch, channels * factor**2, height, width)
