"""The cases of the ops that detectors use."""

from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats

_random = np.random.default_rng(6)


def _boxes(*shape: int, size: float = 16) -> np.ndarray:
    corners = _random.uniform(0, size / 2, (*shape, 2))
    return np.concatenate([corners, corners + _random.uniform(1, size / 2, (*shape, 2))], -1)


def _scores(*shape: int) -> np.ndarray:
    """Scores that are far enough apart that rounding cannot change their order."""
    count = int(np.prod(shape))
    return (_random.permutation(count).reshape(shape) + 0.5) / count


def _changes(*shape: int) -> np.ndarray:
    return _random.uniform(-1, 1, shape)


def op(name: str, inputs: list[Any], *args: Any, **kwargs: Any) -> Case:
    return api(f"vision.ops.{name}", inputs, *args, **kwargs)


def _suppressed(name: str, inputs: list[Any], *attrs: Any) -> Case:
    """Call an NMS op as PaddleDetection does, because Paddle has no public function for it."""

    def call(paddle: Any, *tensors: Any) -> Any:
        absent = [None] * (name == "multiclass_nms3" and len(tensors) == 2)
        return getattr(paddle._C_ops, name)(*tensors, *absent, *attrs)

    return Case(f"{name} of {list(inputs[1].shape)} with {attrs}", call, inputs)


def _deformed(paddle: Any, x: Any, offset: Any, weight: Any, *mask: Any) -> Any:
    return paddle.vision.ops.deform_conv2d(x, offset, weight, None, 2, 1, 1, 2, 2, *mask)


def _proposed(**options: Any) -> Case:
    inputs = [_scores(2, 3, 2, 4), _changes(2, 12, 2, 4), np.array([[12.0, 16], [16, 10]])]
    inputs += [_boxes(2, 4, 3), np.full((2, 4, 3, 4), 0.5)]
    return op("generate_proposals", inputs, 20, 6, 0.6, 2.0, return_rois_num=True, **options)


def _decoded(paddle: Any, priors: Any, changes: Any) -> Any:
    """In float64, Paddle misreads a list of variances."""
    priors, changes = priors.astype("float32"), changes.astype("float32")
    return paddle.vision.ops.box_coder(
        priors, [0.5, 0.5, 1, 2.0], changes, "decode_center_size", False, 1
    )


def _by_level(paddle: Any, boxes: Any, counts: Any) -> Any:
    return paddle.vision.ops.distribute_fpn_proposals(boxes, 2, 4, 3, 5, rois_num=counts)


FEATURES, COUNTS = floats(2, 3, 6, 7), np.array([1, 3], np.int32)
SIZES = np.array([[60, 80], [50, 40]], np.int32)
_DEFORMED = [floats(2, 4, 3, 4), floats(2, 16, 2, 3), floats(6, 2, 2, 2), floats(2, 8, 2, 3)]

DETECTION = [
    op("roi_align", [FEATURES, _boxes(4, size=8), COUNTS], 2),
    op("roi_align", [FEATURES, _boxes(4) - 2, COUNTS], (3, 2), 0.75, 2, False),
    Case("deform_conv2d", _deformed, _DEFORMED[:3]),
    Case("deform_conv2d with a mask", _deformed, _DEFORMED),
    op("nms", [_boxes(12)], 0.2),
    op("yolo_box", [_changes(2, 14, 3, 3), SIZES], [10, 13, 16, 30], 2, 0.4, 8),
    op("yolo_box", [_changes(2, 8, 2, 3), SIZES], [9, 7], 2, 0.3, 8, False, None, 1.25, True, 0.25),
    op(
        "prior_box",
        [_changes(1, 2, 2, 3), _changes(1, 3, 8, 12)],
        [2.0, 4.0],
        [3.0, 9.0],
        [2.0],
        flip=True,
    ),
    op(
        "prior_box",
        [_changes(1, 2, 2, 2), _changes(1, 3, 8, 8)],
        [3.0],
        [7.0],
        [1.0, 3.0],
        clip=True,
        steps=[3.0, 2.0],
        min_max_aspect_ratios_order=True,
    ),
    op("box_coder", [_boxes(3), _scores(3, 4) + 1, _boxes(5)], box_normalized=False),
    op("box_coder", [_boxes(3), _scores(3, 4), _changes(2, 3, 4)], "decode_center_size"),
    Case("box_coder with a list", _decoded, [_boxes(2), _changes(2, 3, 4)]),
    _proposed(),
    _proposed(eta=0.75, pixel_offset=True),
    Case("distribute_fpn_proposals", _by_level, [_boxes(9, size=24), np.array([4, 5], np.int32)]),
    _suppressed("multiclass_nms3", [_boxes(2, 9), _scores(2, 3, 9)], 0.25, 6, 7, 0.3, True, 1.0, 0),
    _suppressed(
        "multiclass_nms3", [_boxes(2, 9), _scores(2, 2, 9)], 0.1, -1, -1, 0.7, False, 0.5, -1
    ),
    _suppressed(
        "multiclass_nms3", [_boxes(8, 3), _scores(8, 3), COUNTS * 2], 0.1, -1, 7, 0.3, False, 1.0, 2
    ),
    *(
        _suppressed(
            "matrix_nms", [_boxes(2, 9), _scores(2, 3, 9)], 0.2, 6, 8, 0.3, smooth, 2.0, 0, smooth
        )
        for smooth in (True, False)
    ),
]
