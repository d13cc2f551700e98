"""The first stage of an R-CNN proposes boxes, and the second stage looks at each of them."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, kernel
from paddle_ref.kernels.detection.boxes import decoded, sides_of
from paddle_ref.kernels.detection.regions import image_of_each, require_boxes
from paddle_ref.kernels.detection.suppression import area, best_first, survivors
from paddle_ref.kernels.errors import CHOOSING
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN

_MOST_GROWTH = math.log(1000 / 16)


@kernel(outputs=("rois", "scores", "rois_num"), error=[CHOOSING])
def generate_proposals(
    scores: Array,
    changes: Array,
    im_shape: Array,
    anchors: Array,
    variances: Array,
    *,
    before: int,
    after: int,
    threshold: float,
    min_size: float,
    eta: float,
    border: int,
) -> tuple[Array, Array, Array]:
    """Change the best anchors, cut them to the image, and drop small and overlapping ones."""
    found = []
    for own_scores, own_changes, size in zip(scores, changes, im_shape[:, ::-1], strict=True):
        flat = np.moveaxis(own_scores, 0, -1).reshape(-1, 1)
        best = best_first(flat[:, 0], before)
        change = (
            np.moveaxis(own_changes, 0, -1).reshape(-1, 4)[best] * variances.reshape(-1, 4)[best]
        )
        change[:, 2:] = change[:, 2:].clip(None, _MOST_GROWTH)
        boxes = decoded(anchors.reshape(-1, 4)[best], change, border)
        boxes = np.minimum(boxes, np.tile(size - border, 2)).clip(0)
        rows = np.hstack([boxes, flat[best]])[(sides_of(boxes, border) >= min_size).all(1)]
        if threshold > 0:
            rows = rows[survivors(rows[:, :4], threshold, border, eta, after)]
        found.append(rows if len(rows) else np.zeros((1, 5), rows.dtype))  # as in Paddle
    rows = np.concatenate([np.zeros((0, 5), scores.dtype), *found])
    return rows[:, :4].copy(), rows[:, 4:].copy(), np.array(list(map(len, found)), np.int32)


@lowers(
    generate_proposals,
    shape=lambda scores, *_, **__: [(UNKNOWN, 4), (UNKNOWN, 1), scores.shape[:1]],
)
def _generate_proposals(
    op: str,
    scores: Operand,
    changes: Operand,
    im_shape: Operand,
    anchors: Operand,
    variances: Operand,
    *,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float,
    pixel_offset: bool = True,
) -> Any:
    batch, count, *cells = checks.require_rank(op, "scores", scores, ["N", "anchors", "H", "W"])
    checks.require_shape(op, "bbox_deltas", changes, (batch, 4 * count, *cells))
    checks.require_shape(op, "img_size", im_shape, (batch, 2))
    if not anchors.size == variances.size == 4 * count * math.prod(cells):
        raise InvalidArgument(f"{op}: anchors and variances need four numbers for each score.")
    attrs = {"before": pre_nms_top_n or -1, "after": post_nms_top_n or -1, "threshold": nms_thresh}
    return attrs | {"min_size": max(min_size, 1), "eta": eta, "border": int(pixel_offset)}


@kernel(as_is=("rois_num",), listed=True, error=[CHOOSING])
def distribute_fpn_proposals(
    rois: Array,
    rois_num: Array | None,
    *,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    border: int,
) -> tuple[Array, ...]:
    """Give each box to the level of a feature pyramid that suits its size.

    The results are the boxes of each level, then each level's count for each image, and last the
    position of each box among the joined levels.
    """
    images = image_of_each("distribute_fpn_proposals", len(rois), rois_num)
    wanted = np.floor(np.log2(np.sqrt(area(rois, border)) / refer_scale + 1e-6) + refer_level)
    wanted, count = (
        np.fmin(np.fmax(wanted, min_level), max_level),
        1 if rois_num is None else len(rois_num),
    )
    levels = [wanted == level for level in range(min_level, max_level + 1)]
    return (
        *(rois[chosen] for chosen in levels),
        *(np.bincount(images[chosen], minlength=count).astype(np.int32) for chosen in levels),
        wanted.argsort(stable=True).argsort().astype(np.int32)[:, None],
    )


def _level_shapes(
    rois: Operand, rois_num: Operand | None, *, min_level: int, max_level: int, **_: Any
) -> list[Any]:
    levels, counts = max_level - min_level + 1, rois_num.shape if rois_num else (1,)
    return [*[(UNKNOWN, 4)] * levels, *[counts] * levels, (rois.shape[0], 1)]


@lowers(distribute_fpn_proposals, shape=_level_shapes)
def _distribute_fpn_proposals(
    op: str,
    rois: Operand,
    rois_num: Operand | None,
    *,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool,
) -> Any:
    require_boxes(op, "fpn_rois", rois, "boxes")
    if not 0 <= min_level <= max_level < 100:
        raise InvalidArgument(
            f"{op}: the levels {min_level} to {max_level} are not within 0 to 99."
        )
    attrs = {"min_level": min_level, "max_level": max_level, "refer_level": refer_level}
    scale = checks.positive(op, "refer_scale", refer_scale)
    return attrs | {"refer_scale": scale, "border": int(pixel_offset)}
