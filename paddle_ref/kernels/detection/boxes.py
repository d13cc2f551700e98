"""From the outputs of a network to boxes, and from boxes to its targets."""

import math
from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.activation import sigmoid
from paddle_ref.kernels.define import Array, Shape, kernel
from paddle_ref.kernels.detection.regions import require_boxes
from paddle_ref.kernels.errors import CHOOSING, SATURATING
from paddle_ref.kernels.lowering import Floats, Ints, Operand, lowers


def sides_of(boxes: Array, border: int) -> Array:
    """The width and the height."""
    return boxes[..., 2:] - boxes[..., :2] + border


def around(centres: Array, sides: Array, border: int = 0) -> Array:
    return np.concatenate([centres - sides / 2, centres + sides / 2 - border], -1)


def decoded(priors: Array, changes: Array, border: int) -> Array:
    """A change moves the centre by a share of the sides, and multiplies them by an exponential."""
    sides = sides_of(priors, border)
    centres = priors[..., :2] + sides / 2 + changes[..., :2] * sides
    return around(centres, np.exp(changes[..., 2:]) * sides, border)


@kernel(error=[SATURATING])
def box_coder(
    priors: Array,
    variances: Array | None,
    targets: Array,
    *,
    decodes: bool,
    border: int,
    axis: int,
    variance: tuple[float, ...],
) -> Array:
    """The changes from each prior to each target box, or the boxes that changes give."""
    units = np.array([variance or [1] * 4], priors.dtype) if variances is None else variances
    if decodes:
        return decoded(np.expand_dims(priors, axis), targets * np.expand_dims(units, axis), border)
    sides, boxes = sides_of(priors, border), targets[:, None]
    moved = ((boxes[..., :2] + boxes[..., 2:]) / 2 - (priors[:, :2] + sides / 2)) / sides
    return np.concatenate([moved, np.log(np.abs(sides_of(boxes, border) / sides))], -1) / units


def _coded_shape(priors: Operand, _: Any, targets: Operand, **attrs: Any) -> Shape:
    return targets.shape if targets.ndim == 3 else (targets.shape[0], priors.shape[0], 4)


@lowers(box_coder, shape=_coded_shape)
def _box_coder(
    op: str,
    priors: Operand,
    variances: Operand | None,
    targets: Operand,
    *,
    code_type: Literal["encode_center_size", "decode_center_size"] = "encode_center_size",
    box_normalized: bool = True,
    axis: int = 0,
    variance: Floats = (),
) -> Any:
    (count,), decodes = require_boxes(op, "prior_box", priors, "priors"), "decode" in code_type
    sizes = require_boxes(op, "target_box", targets, *["rows", "columns"][: 1 + decodes])
    if variances:
        checks.require_shape(op, "prior_box_var", variances, priors.shape)
    if len(variance) not in (0, 4) or axis not in (0, 1):
        raise InvalidArgument(f"{op}: a list of variances has four numbers, and axis is 0 or 1.")
    if decodes and sizes[1 - axis] != count:
        raise InvalidArgument(f"{op}: {count} priors do not suit {list(targets.shape)}.")
    attrs = {"decodes": decodes, "border": int(not box_normalized), "axis": axis}
    return attrs | {"variance": tuple(variance)}


@kernel(as_is=("image",), outputs=("boxes", "variances"))
def prior_box(
    x: Array,
    image: Array,
    *,
    sides: tuple[tuple[float, float], ...],
    steps: tuple[float, float],
    offset: float,
    clip: bool,
    variances: tuple[float, ...],
) -> tuple[Array, Array]:
    """SSD's boxes: the same ``sides`` around each pixel of ``x``, as shares of the image."""
    cells, whole = np.array(x.shape[:1:-1]), np.array(image.shape[:1:-1])  # width, height
    pixels = np.stack(np.meshgrid(*map(np.arange, cells)), -1)[:, :, None]
    centres = (pixels + offset) * (steps if all(steps) else whole / cells)
    boxes = around(centres / whole, np.array(sides) / whole).astype(x.dtype)
    return boxes.clip(0, 1) if clip else boxes, np.full_like(boxes, variances)


def _prior_sides(
    *,
    min_sizes: Floats,
    max_sizes: Floats,
    aspect_ratios: Floats,
    flip: bool,
    min_max_aspect_ratios_order: bool,
    **_: Any,
) -> tuple[tuple[float, float], ...]:
    """For each size: a square, a box for each other ratio, and a larger square."""
    ratios, sides = [1.0], []
    for ratio in aspect_ratios:
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    for position, size in enumerate(min_sizes):
        own = [(size * math.sqrt(ratio), size / math.sqrt(ratio)) for ratio in ratios]
        if max_sizes:
            larger = math.sqrt(size * max_sizes[position])
            own.insert(1 if min_max_aspect_ratios_order else len(own), (larger, larger))
        sides += own
    return tuple(sides)


@lowers(prior_box, shape=lambda x, _, **attrs: [(*x.shape[2:], len(_prior_sides(**attrs)), 4)] * 2)
def _prior_box(
    op: str,
    x: Operand,
    image: Operand,
    *,
    min_sizes: Floats,
    max_sizes: Floats = (),
    aspect_ratios: Floats = (),
    variances: Floats = (),
    flip: bool = True,
    clip: bool = True,
    step_w: float = 0.0,
    step_h: float = 0.0,
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
) -> Any:
    checks.require_rank(op, "input", x, "NCHW")
    checks.require_rank(op, "image", image, "NCHW")
    if not min_sizes or min(*min_sizes, *max_sizes, *aspect_ratios, 1) <= 0:
        raise InvalidArgument(f"{op}: it needs a size, and all sizes and ratios must be positive.")
    if len(max_sizes) not in (0, len(min_sizes)) or len(variances) != 4:
        raise InvalidArgument(f"{op}: it needs 4 variances, and a max_size for each min_size.")
    sides = _prior_sides(
        min_sizes=min_sizes,
        max_sizes=max_sizes,
        aspect_ratios=aspect_ratios,
        flip=flip,
        min_max_aspect_ratios_order=min_max_aspect_ratios_order,
    )
    attrs = {"sides": sides, "steps": (step_w, step_h), "offset": offset, "clip": clip}
    return attrs | {"variances": tuple(variances)}


@kernel(as_is=("img_size",), outputs=("boxes", "scores"), error=[CHOOSING])
def yolo_box(
    x: Array,
    img_size: Array,
    *,
    anchors: Ints,
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool,
    scale_x_y: float,
    iou_aware: bool,
    iou_aware_factor: float,
) -> tuple[Array, Array]:
    """For each anchor and cell, ``x`` holds a position, a size, a confidence and class scores.

    With ``iou_aware``, one more channel for each anchor comes first. Unsure boxes become zeros.
    """
    (batch, _, height, width), count = x.shape, len(anchors) // 2
    fields = x[:, count * iou_aware :].reshape(batch, count, 5 + class_num, height, width)
    fields, confidence = np.moveaxis(fields, 2, -1), sigmoid(fields[:, :, 4])
    if iou_aware:
        confidence = (
            confidence ** (1 - iou_aware_factor) * sigmoid(x[:, :count]) ** iou_aware_factor
        )
    cells = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1)
    image = img_size[:, None, None, None, ::-1]
    centres = cells + (sigmoid(fields[..., :2]) - 0.5) * scale_x_y + 0.5
    sides = np.exp(fields[..., 2:4]) * np.reshape(anchors, (count, 1, 1, 2)) / downsample_ratio
    boxes = around(centres * image / (width, height), sides * image / (width, height))
    if clip_bbox:
        boxes[..., :2], boxes[..., 2:] = (
            boxes[..., :2].clip(0),
            boxes[..., 2:].clip(None, image - 1),
        )
    scores, is_unsure = confidence[..., None] * sigmoid(fields[..., 5:]), confidence < conf_thresh
    boxes[is_unsure] = scores[is_unsure] = 0
    rows = (batch, count * height * width)
    return boxes.astype(x.dtype).reshape(*rows, 4), scores.reshape(*rows, class_num)


def _yolo_shapes(x: Operand, _: Any, *, anchors: Ints, class_num: int, **attrs: Any) -> list[Shape]:
    rows = (x.shape[0], len(anchors) // 2 * x.shape[2] * x.shape[3])
    return [(*rows, 4), (*rows, class_num)]


@lowers(yolo_box, shape=_yolo_shapes)
def _yolo_box(
    op: str,
    x: Operand,
    img_size: Operand,
    *,
    anchors: Ints,
    class_num: int = 1,
    conf_thresh: float = 0.01,
    downsample_ratio: int = 32,
    clip_bbox: bool = True,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> Any:
    batch, _, *cells = checks.require_rank(op, "x", x, "NCHW")
    if not anchors or len(anchors) % 2:
        raise InvalidArgument(f"{op}: anchors must hold a width and a height for each anchor.")
    fields = 5 + checks.positive(op, "class_num", class_num) + iou_aware
    checks.require_shape(op, "x", x, (batch, len(anchors) // 2 * fields, *cells))
    checks.require_integers(op, "img_size", img_size)
    checks.require_shape(op, "img_size", img_size, (batch, 2))
    return {
        "anchors": tuple(anchors),
        "class_num": class_num,
        "conf_thresh": conf_thresh,
        "downsample_ratio": checks.positive(op, "downsample_ratio", downsample_ratio),
        "clip_bbox": clip_bbox,
        "scale_x_y": scale_x_y,
        "iou_aware": iou_aware,
        "iou_aware_factor": iou_aware_factor,
    }
