"""Non-maximum suppression (NMS): of boxes that overlap much, only the best one stays."""

from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core import checks
from paddle_ref.kernels.define import Array, kernel
from paddle_ref.kernels.detection.boxes import sides_of
from paddle_ref.kernels.detection.regions import image_of_each, require_boxes
from paddle_ref.kernels.errors import CHOOSING
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN


def overlaps(a: Array, b: Array, border: int) -> Array:
    """The area that two boxes share, divided by the area that they cover together."""
    inner = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = np.where((inner < 0).any(-1), 0, (inner + border).prod(-1))
    covered = area(a, border) + area(b, border) - shared
    return np.where(shared == 0, 0, shared / covered)


def area(boxes: Array, border: int) -> Array:
    return np.where((sides_of(boxes, 0) < 0).any(-1), 0, sides_of(boxes, border).prod(-1))


def survivors(boxes: Array, threshold: float, border: int, eta: float = 1, most: int = -1) -> Array:
    """The positions of the boxes that stay, if the best box comes first.

    After each box that stays, a threshold above 0.5 is multiplied by ``eta``.
    """
    kept: list[int] = []
    waiting, worst = np.arange(len(boxes)), np.zeros(len(boxes), boxes.dtype)
    while len(waiting) and len(kept) != most:
        kept.append(waiting[0])
        waiting, worst = waiting[1:], worst[1:]
        worst = np.maximum(worst, overlaps(boxes[kept[-1]], boxes[waiting], border))
        threshold *= eta if eta < 1 and threshold > 0.5 else 1
        waiting, worst = waiting[worst <= threshold], worst[worst <= threshold]
    return np.array(kept, np.int64)


def best_first(scores: Array, most: int = -1) -> Array:
    """Equal scores keep their order. A negative ``most`` sets no limit."""
    return np.argsort(-scores, stable=True)[: most if most >= 0 else None]


@kernel(shape=lambda x, threshold: (UNKNOWN,), error=[CHOOSING])
def nms(x: Array, *, threshold: float) -> Array:
    return survivors(x, threshold, border=0)


@lowers(nms)
def _nms(op: str, x: Operand, *, threshold: float = 1.0) -> Any:
    require_boxes(op, "boxes", x, "boxes")
    return {"threshold": threshold}


class Limits(NamedTuple):
    """Which boxes of an image are looked at, and how many are given back."""

    background: int  # a class that is left out
    score: float  # a box needs more than this
    per_class: int  # before the suppression
    per_image: int  # after it
    border: int

    def candidates(self, scores: Array) -> list[tuple[int, Array]]:
        """Each class, with the positions of its best boxes. ``scores`` is [classes, boxes]."""
        found = []
        for label, row in enumerate(scores):
            if label != self.background:
                passing = np.flatnonzero(row > self.score)
                found.append((label, passing[best_first(row[passing], self.per_class)]))
        return found


_DETECTIONS = ("out", "index", "rois_num")


@kernel(as_is=("rois_num",), outputs=_DETECTIONS, error=[CHOOSING])
def multiclass_nms3(
    bboxes: Array,
    scores: Array,
    rois_num: Array | None,
    *,
    limits: Limits,
    threshold: float,
    eta: float,
) -> tuple[Array, Array, Array]:
    """Suppression within each class. A row of the result is a class, a score and a box.

    Either the classes share the boxes, and ``scores`` is [images, classes, boxes]. Or each class
    has its own: ``scores`` is [boxes, classes], and ``rois_num`` counts the boxes of each image.
    """
    boxes, found = bboxes.reshape(-1, 4), []
    for table, places in _by_image(scores, rois_num):
        chosen = [np.zeros((2, 0), np.int64)]
        for label, best in limits.candidates(table):
            kept = best[survivors(boxes[places[label, best]], threshold, limits.border, eta)]
            chosen.append(np.stack([np.full_like(kept, label), kept]))
        labels, kept = np.concatenate(chosen, 1)
        top = np.sort(best_first(table[labels, kept], limits.per_image))
        if scores.ndim == 2:  # here Paddle orders the boxes of a class by position, not by score
            top = top[np.lexsort((kept[top], labels[top]))]
        labels, kept = labels[top], kept[top]
        found.append((labels, table[labels, kept], places[labels, kept]))
    return _as_rows(found, boxes)


def _by_image(scores: Array, rois_num: Array | None) -> list[tuple[Array, Array]]:
    """For each image: its scores as [classes, boxes], and where the box of each score stands."""
    if scores.ndim == 3:
        shared = np.arange(len(scores) * scores.shape[2]).reshape(len(scores), 1, scores.shape[2])
        return list(zip(scores, np.broadcast_to(shared, scores.shape), strict=True))
    images = image_of_each("multiclass_nms", len(scores), rois_num)
    places = np.arange(scores.size).reshape(scores.shape)
    count = 1 if rois_num is None else len(rois_num)
    return [(scores[images == image].T, places[images == image].T) for image in range(count)]


def _as_rows(found: list[tuple[Array, Array, Array]], boxes: Array) -> tuple[Array, Array, Array]:
    counts = np.array([len(labels) for labels, _, _ in found], np.int32)
    labels, scores, places = np.concatenate([np.zeros((3, 0)), *map(np.stack, found)], 1)
    index = places.astype(np.int32)
    return (
        np.column_stack([labels, scores, boxes[index]]).astype(boxes.dtype),
        index[:, None],
        counts,
    )


def _detection_shapes(bboxes: Operand, scores: Operand, *counts: Any, **_: Any) -> list[Any]:
    images = scores.shape[0] if scores.ndim == 3 else counts[0].shape[0] if counts[0] else 1
    return [(UNKNOWN, 6), (UNKNOWN, 1), (images,)]


def _require_shared_boxes(op: str, bboxes: Operand, scores: Operand) -> None:
    images, _, count = checks.require_rank(op, "scores", scores, ["images", "classes", "boxes"])
    checks.require_shape(op, "bboxes", bboxes, (images, count, 4))


@lowers(multiclass_nms3, shape=_detection_shapes)
def _multiclass_nms3(
    op: str,
    bboxes: Operand,
    scores: Operand,
    rois_num: Operand | None,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> Any:
    if scores.ndim == 2:
        checks.require_shape(op, "bboxes", bboxes, (*scores.shape, 4))
    else:
        _require_shared_boxes(op, bboxes, scores)
    limits = Limits(background_label, score_threshold, nms_top_k, keep_top_k, int(not normalized))
    return {"limits": limits, "threshold": nms_threshold, "eta": nms_eta}


@kernel(outputs=_DETECTIONS, error=[CHOOSING])
def matrix_nms(
    bboxes: Array, scores: Array, *, limits: Limits, threshold: float, sigma: float | None
) -> tuple[Array, Array, Array]:
    """A box is not dropped at once. Its score falls as it overlaps better boxes of its class."""
    boxes, found = bboxes.reshape(-1, 4), []
    for table, places in _by_image(scores, None):
        chosen = [np.zeros((3, 0))]
        for label, best in limits.candidates(table):
            own = boxes[places[label, best]]
            lowered = table[label, best] * _decay(overlaps(own[:, None], own, limits.border), sigma)
            rows = np.stack([np.full_like(best, label), lowered, places[label, best]])
            chosen.append(rows[:, lowered > threshold])
        rows = np.concatenate(chosen, 1)
        labels, lowered, kept = rows[:, best_first(rows[1], limits.per_image)]
        found.append((labels, lowered, kept))
    return _as_rows(found, boxes)


def _decay(overlap: Array, sigma: float | None) -> Array:
    """A better box counts for less if it is itself overlapped by a still better one."""
    by_better = np.tril(overlap, -1)
    own = by_better.max(1, initial=0)
    if sigma is None:
        factors = (1 - by_better) / (1 - own)
    else:
        factors = np.exp((own**2 - by_better**2) * sigma)
    return np.fmin.reduce(factors, 1, initial=1, where=np.tri(len(own), k=-1, dtype=bool))


@lowers(matrix_nms, shape=_detection_shapes)
def _matrix_nms(
    op: str,
    bboxes: Operand,
    scores: Operand,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    post_threshold: float = 0.0,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
) -> Any:
    _require_shared_boxes(op, bboxes, scores)
    limits = Limits(background_label, score_threshold, nms_top_k, keep_top_k, int(not normalized))
    sigma = gaussian_sigma if use_gaussian else None
    return {"limits": limits, "threshold": post_threshold, "sigma": sigma}
