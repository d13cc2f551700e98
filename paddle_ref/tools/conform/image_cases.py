"""The cases of the ops on images: transposed convolution, pooling, resizing, normalization."""

from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats

IMAGE, LINE, VOLUME = floats(2, 4, 5, 7), floats(2, 3, 6), floats(1, 2, 3, 4, 3)


def on_image(name: str, *args: Any, **kwargs: Any) -> Case:
    return api(f"nn.functional.{name}", [IMAGE], *args, **kwargs)


def batch_norm(x: Any, channels: int, **options: Any) -> Case:
    def call(paddle: Any, x: Any, weight: Any, bias: Any, mean: Any, variance: Any) -> Any:
        out = paddle.nn.functional.batch_norm(x, mean, variance, weight, bias, **options)
        return (mean, variance) if x.stop_gradient else out

    statistics = [np.linspace(-1, 1, channels), np.linspace(0.5, 2, channels)]
    inputs = [x, floats(channels), floats(channels), *statistics]
    return Case(f"batch_norm({list(x.shape)}, {options})", call, inputs)


def layer_norm(paddle: Any, x: Any, weight: Any, bias: Any) -> Any:
    return paddle.nn.functional.layer_norm(x, [5, 7], weight, bias)


TRANSPOSED = "nn.functional.conv2d_transpose"
IMAGES = [
    api("nn.functional.conv2d", [IMAGE, floats(8, 1, 3, 3)], padding=1, groups=4),
    api("nn.functional.conv2d", [IMAGE, floats(3, 4, 1, 1)]),
    api(TRANSPOSED, [IMAGE, floats(4, 3, 3, 2), floats(3)], 2, 1, [1, 0]),
    api(TRANSPOSED, [IMAGE, floats(4, 3, 2, 2)], dilation=2, groups=2),
    api(TRANSPOSED, [IMAGE, floats(4, 1, 3, 3)], stride=3, output_size=[16, 21]),
    api(TRANSPOSED, [IMAGE, floats(7, 2, 3, 3)], stride=2, padding="SAME", data_format="NHWC"),
    on_image("max_pool2d", 3, 2, 1),
    on_image("max_pool2d", 2, ceil_mode=True),
    on_image("max_pool2d", [2, 3], 2, "SAME", data_format="NHWC"),
    on_image("max_pool2d", 3, 2, 1, return_mask=True),
    on_image("avg_pool2d", 3, 2, 1),
    on_image("avg_pool2d", 3, 2, 1, exclusive=False),
    on_image("avg_pool2d", 2, ceil_mode=True),
    on_image("avg_pool2d", 4, 3, 1, ceil_mode=True, exclusive=False),
    on_image("avg_pool2d", 2, divisor_override=3),
    *(on_image("adaptive_avg_pool2d", size) for size in (1, [3, None], [7, 4])),
    on_image("adaptive_avg_pool2d", 2, "NHWC"),
    *(on_image("interpolate", [8, 3], mode=m) for m in ("nearest", "bilinear", "bicubic", "area")),
    *(on_image("interpolate", None, 1.5, mode) for mode in ("nearest", "bilinear", "bicubic")),
    *(on_image("interpolate", [9, 4], None, mode, True) for mode in ("bilinear", "bicubic")),
    on_image("interpolate", [7, 7], None, "bilinear", align_mode=1, data_format="NHWC"),
    on_image("interpolate", [3, 2], None, "bilinear", antialias=True),
    api("nn.functional.interpolate", [LINE], [10], mode="linear"),
    api("nn.functional.interpolate", [VOLUME], scale_factor=2, mode="trilinear"),
    *(on_image("pad", [1, 2, 0, 3], m) for m in ("constant", "reflect", "replicate", "circular")),
    on_image("pad", [0, 1, 2, 0, 0, 0, 1, 1], value=1.5),
    on_image("pad", [0, 1, 2, 0, 0, 0, 1, 1], pad_from_left_axis=False),
    on_image("pad", [1, 2]),
    on_image("pad", [1, 0, 2, 1], "reflect", data_format="NHWC"),
    api("nn.functional.pad", [LINE], [2, 1], "replicate"),
    batch_norm(IMAGE, 4, training=True),
    batch_norm(IMAGE, 7, training=True, momentum=0.5, data_format="NHWC"),
    batch_norm(IMAGE, 4),
    batch_norm(np.arange(24.0).reshape(2, 3, 2, 2) ** 2, 3, training=True),
    batch_norm(floats(6, 3), 3, training=True, use_global_stats=True),
    Case("layer_norm", layer_norm, [IMAGE, floats(35), floats(35)]),
    on_image("layer_norm", 7),
]
