"""RoIAlign: a small image of a fixed size for each box, which is a region of interest."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Operand, lowers

MOST_SAMPLES = 2**16  # along one side of a box


class Bins(NamedTuple):
    """A box is cut into bins. Each bin is the mean of a grid of samples."""

    counts: Shape
    scale: float  # from the coordinates of the boxes to the pixels of `x`
    samples: int  # along one side of a bin. If it is not positive, there is one for each pixel
    aligned: bool  # a pixel's centre is at 0.5, and not at 0


@kernel(as_is=("boxes", "boxes_num"), error=[SUMS])
def roi_align(x: Array, boxes: Array, boxes_num: Array | None, *, bins: Bins) -> Array:
    out = np.empty((len(boxes), x.shape[1], *bins.counts), x.dtype)
    for box, (part, down, across) in enumerate(_regions(x.shape, boxes, boxes_num, bins)):
        out[box] = down.astype(x.dtype) @ x[part] @ across.T.astype(x.dtype)
    return out


@gradient(roi_align, first_order_only=True)
def roi_align_grad(
    boxes: Array, boxes_num: Array | None, out_grad: Array, *, x_shape: Shape, bins: Bins
) -> Array:
    x_grad, regions = np.zeros(x_shape, out_grad.dtype), _regions(x_shape, boxes, boxes_num, bins)
    for grad, (part, down, across) in zip(out_grad, regions, strict=True):
        x_grad[part] += down.T.astype(grad.dtype) @ grad @ across.astype(grad.dtype)
    return x_grad


def _regions(
    shape: Shape, boxes: Array, boxes_num: Array | None, bins: Bins
) -> Iterator[tuple[Any, Array, Array]]:
    """For each box: the pixels that it reads, and their shares in the rows and columns of bins."""
    images = image_of_each("roi_align", len(boxes), boxes_num)
    corners = boxes.astype(np.float64) * bins.scale - 0.5 * bins.aligned
    for image, (left, top, right, bottom) in zip(images, corners.tolist(), strict=True):
        rows, down = _shares(top, bottom, shape[2], bins.counts[0], bins)
        columns, across = _shares(left, right, shape[3], bins.counts[1], bins)
        yield (image, slice(None), rows, columns), down, across


def _shares(start: float, end: float, size: int, count: int, bins: Bins) -> tuple[slice, Array]:
    length = end - start if bins.aligned else max(end - start, 1)
    if not abs(length) < MOST_SAMPLES:
        raise InvalidArgument(f"roi_align: a box has a side of {length} pixels.")
    samples = bins.samples if bins.samples > 0 else max(math.ceil(length / count), 0)
    positions = start + (np.arange(count * samples) + 0.5) * length / max(count * samples, 1)
    is_near = (positions >= -1) & (positions <= size)  # those further out count as zero
    positions = positions.clip(0, size - 1)
    pixels = slice(int(positions.min(initial=size - 1)), int(positions.max(initial=0)) + 2)
    shares = (1 - np.abs(positions[:, None] - np.arange(size)[pixels])).clip(0) * is_near[:, None]
    return pixels, shares.reshape(count, samples, shares.shape[1]).sum(1) / max(samples, 1)


def image_of_each(op: str, count: int, per_image: Array | None) -> Array:
    """The boxes of all images stand in one list. ``per_image`` says how many each image has."""
    if per_image is None:
        return np.zeros(count, np.int64)
    if per_image.sum() != count or (per_image < 0).any():
        raise InvalidArgument(
            f"{op}: the counts {per_image.tolist()} do not add up to {count} boxes."
        )
    return np.arange(len(per_image)).repeat(per_image)


def require_boxes(op: str, name: str, boxes: Operand, *axes: str) -> Shape:
    """The sizes of the other axes."""
    *sizes, _ = checks.require_rank(op, name, boxes, [*axes, "4"])
    checks.require_shape(op, name, boxes, (*sizes, 4))
    return tuple(sizes)


def _aligned_shape(
    x: Operand, boxes: Operand, *_: Any, pooled_height: int, pooled_width: int, **__: Any
) -> Shape:
    return boxes.shape[0], x.shape[1], pooled_height, pooled_width


@lowers(roi_align, shape=_aligned_shape)
def _roi_align(
    op: str,
    x: Operand,
    boxes: Operand,
    boxes_num: Operand | None,
    *,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Any:
    batch, *_ = checks.require_rank(op, "x", x, "NCHW")
    require_boxes(op, "boxes", boxes, "boxes")
    if boxes_num:
        checks.require_integers(op, "boxes_num", boxes_num)
        checks.require_shape(op, "boxes_num", boxes_num, (batch,))
    elif batch != 1:
        raise InvalidArgument(f"{op}: for {batch} images, boxes_num must count the boxes of each.")
    counts = tuple(checks.positive(op, "output_size", n) for n in (pooled_height, pooled_width))
    return {"bins": Bins(counts, spatial_scale, sampling_ratio, aligned)}
