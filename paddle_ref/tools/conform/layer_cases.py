"""The cases of the layers and losses that the model suites use."""

from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats

MATRIX, ROWS, IMAGES = floats(3, 4), floats(2, 4, 6), floats(2, 4, 5, 6)
CHANCES = np.random.default_rng(5).uniform(0, 1, (3, 4))
HEADS = floats(2, 3, 2, 4)


def function(name: str, inputs: list[Any], *args: Any, **kwargs: Any) -> Case:
    return api(f"nn.functional.{name}", inputs, *args, **kwargs)


ACTIVATIONS = [
    *(function(op, [floats(5, 8, low=-8, high=8)]) for op in ("elu", "selu", "softplus", "mish")),
    function("elu", [MATRIX], 0.25),
    function("softplus", [MATRIX], 2, 3),
    function("prelu", [IMAGES, floats(4)]),
    function("prelu", [IMAGES, floats(6)], "NHWC"),
    function("prelu", [MATRIX, floats(1)]),
]

NORMALIZATIONS = [
    Case(
        "group_norm",
        lambda p, x, w, b: p.nn.functional.group_norm(x, 2, 1e-3, w, b),
        [IMAGES, floats(4), floats(4)],
    ),
    function("group_norm", [np.sin(np.arange(96.0)).reshape(2, 2, 4, 6)], 3, data_format="NHWC"),
    Case(
        "instance_norm",
        lambda p, x, w, b: p.nn.functional.instance_norm(x, weight=w, bias=b),
        [IMAGES, floats(4), floats(4)],
    ),
]

WINDOWS = [
    function("conv1d", [ROWS, floats(3, 4, 2), floats(3)], 2, [1, 0]),
    function("conv1d", [ROWS, floats(6, 1, 3)], padding="SAME", groups=6, data_format="NLC"),
    function("conv1d_transpose", [ROWS, floats(4, 3, 3), floats(3)], 2, 1, 1),
    function("max_pool1d", [ROWS], 3, 2, 1),
    function("avg_pool1d", [ROWS], 4, 3, 1),
    function("adaptive_avg_pool1d", [ROWS], 4),
    function("adaptive_max_pool2d", [IMAGES], [3, 4], True),
    function("max_unpool2d", [floats(1, 2, 1, 2), np.array([[[[4, 3]], [[1, 6]]]], np.int32)], 2),
    function("unfold", [IMAGES], [2, 3], 2, [1, 0, 0, 2]),
    function("fold", [floats(2, 8, 6)], [4, 3], 2, [2, 1], [1, 0]),
    *(function("pixel_shuffle", [floats(2, 4, 3, 8)], 2, order) for order in ("NCHW", "NHWC")),
    *(
        function("grid_sample", [IMAGES, floats(2, 3, 4, 2)], "bilinear", outside, aligned)
        for outside in ("zeros", "border", "reflection")
        for aligned in (True, False)
    ),
    function("grid_sample", [IMAGES, floats(2, 3, 4, 2, low=-1, high=1)], "nearest"),
    function("grid_sample", [floats(1, 2, 3, 4, 2), floats(1, 2, 2, 3, 3, low=-1, high=1)]),
]

ATTENTION = [
    function("scaled_dot_product_attention", [HEADS, HEADS, HEADS, floats(2, 2, 3, 3)]),
    function("scaled_dot_product_attention", [HEADS, HEADS, HEADS], is_causal=True),
]

_LABELS = [np.array([[1, 1, 3], [2, 4, 0]], np.int32), np.array([6, 4]), np.array([3, 2])]
LOSSES = [
    function("binary_cross_entropy", [floats(3, 4, low=0.1, high=0.9), CHANCES, CHANCES[0]]),
    function("binary_cross_entropy_with_logits", [MATRIX, CHANCES], reduction="none"),
    Case(
        "binary_cross_entropy_with_logits, weighted",
        lambda p, x, y, w: p.nn.functional.binary_cross_entropy_with_logits(x, y, w, "sum", w + 1),
        [MATRIX, CHANCES, CHANCES[0]],
    ),
    function("sigmoid_focal_loss", [MATRIX, CHANCES.round(), np.array([3.0])]),
    function("smooth_l1_loss", [MATRIX, MATRIX], delta=0.5),
    function("smooth_l1_loss", [MATRIX, MATRIX], "none", 2.0, False),
    function("kl_div", [MATRIX, CHANCES * (CHANCES > 0.2)], "batchmean"),
    function("kl_div", [MATRIX, -CHANCES], log_target=True),
    function("nll_loss", [MATRIX, np.array([3, -100, 1]), CHANCES[0]]),
    function("nll_loss", [ROWS, np.arange(12).reshape(2, 6) % 4], reduction="none"),
    function("softmax_with_cross_entropy", [MATRIX, np.array([[3], [0], [1]])]),
    function("ctc_loss", [floats(6, 2, 5), *_LABELS]),
]

LAYERS = [*ACTIVATIONS, *NORMALIZATIONS, *WINDOWS, *ATTENTION, *LOSSES]


def _synchronized(paddle: Any, x: Any) -> Any:
    return paddle.nn.SyncBatchNorm(4).to(dtype=x.dtype if "64" in str(x.dtype) else None)(x)


# On the CPU, Paddle has no kernel for the first, and without a weight its gradient of the
# second is wrong.
LAYERS_BEYOND_PADDLE = [
    Case("SyncBatchNorm", _synchronized, [IMAGES]),
    function("group_norm", [IMAGES], 3, data_format="NHWC"),
]


def _truncated(paddle: Any) -> Any:
    initializer = paddle.nn.initializer.TruncatedNormal(1.0, 2.0, -1.0, 5.0)
    return paddle.create_parameter([20000], "float32", default_initializer=initializer).detach()


RANDOM_LAYERS = [Case("TruncatedNormal", _truncated)]
