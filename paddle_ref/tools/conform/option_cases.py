"""Cases with a second value for each option, so that a kernel which ignores an option fails."""

from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, api, floats
from paddle_ref.tools.conform.edge_cases import F, each_of
from paddle_ref.tools.conform.image_cases import IMAGE, batch_norm, on_image

MATRIX, CUBE = floats(3, 4), floats(2, 3, 4)
FLAGS = np.array([[1, 1, 1], [0, 0, 0], [1, 0, 1]], bool)
NEARLY = np.array([1.0, 100.0, np.nan])


def _allclose(paddle: Any, x: Any) -> Any:
    tolerances = [(0.1, 0.0), (0.0, 0.1), (0.0, 10.0)]
    return [
        paddle.allclose(x * 1.05, x, *pair, nan) for pair in tolerances for nan in (True, False)
    ]


def _overflowed(paddle: Any, x: Any) -> Any:
    x.stop_gradient, scaler = False, paddle.amp.GradScaler(init_loss_scaling=4.0)
    scaler.scale((x * x).sum()).backward()
    scaler.unscale_(paddle.optimizer.SGD(parameters=[x]))
    return x.grad


def _mostly_dropped(paddle: Any) -> Any:
    x = paddle.ones([20000])
    x.stop_gradient = False
    return paddle.nn.functional.dropout(x, 0.7)


OPTIONS = [
    *(each_of(f"along {axis}", ("all", "any"), [FLAGS], axis, axis == 1) for axis in (1, None)),
    *(api(op, [CUBE], -1, True, "int32") for op in ("argmax", "argmin")),
    api("logsumexp", [CUBE], [0, 2], True),
    api("argsort", [CUBE]),
    api("sort", [MATRIX], 0),
    *(api(op, [MATRIX], diagonal) for op in ("tril", "triu") for diagonal in (-1, 0)),
    api("tile", [MATRIX], [1, 2]),
    api("flip", [CUBE], 1),
    api("eye", [], 4, 2),
    api("index_select", [CUBE, np.array([3, 3, 0])], 2),
    Case("concat along 1", lambda p, x, y: p.concat([x, y], 1), [MATRIX, floats(3, 1)]),
    Case("allclose within tolerances", _allclose, [NEARLY]),
    api(f"{F}leaky_relu", [MATRIX], 0.25),
    api(f"{F}hardsigmoid", [floats(5, 8, low=-4, high=4)], 0.25, 0.375),
    api(f"{F}one_hot", [np.array([6, 0])], 7),
    api(f"{F}layer_norm", [floats(3, 7, low=-0.1, high=0.1)], 7, epsilon=2**-10),
    *(batch_norm(IMAGE, 4, training=training, epsilon=0.25) for training in (True, False)),
    on_image("pad", [1, 2, 0, 3], value=2.0),
    on_image("max_pool2d", 2, 1, return_mask=True),
    api(f"{F}conv2d", [IMAGE, floats(4, 1, 2, 2)], dilation=2, groups=4),
    # One input is a constant, so only the other's gradient is wanted.
    api("matmul", [np.eye(3) + 1, MATRIX]),
    api("matmul", [MATRIX, np.eye(4) + 1]),
    api(f"{F}conv2d", [np.arange(18.0).reshape(1, 2, 3, 3) / 8, floats(3, 2, 2, 2)]),
    api(f"{F}conv2d", [floats(1, 2, 3, 3), np.arange(24.0).reshape(3, 2, 2, 2) / 8]),
]

# Paddle 3.3.1 has no scaler on the CPU.
OPTIONS_BEYOND_PADDLE = [
    Case(f"GradScaler meets {bad}", _overflowed, [np.array([0.5, bad])]) for bad in (np.inf, np.nan)
]

RANDOM_OPTIONS = [
    api("normal", [], -1.0, 3.0, [20000]),
    api("randint", [], 10, 1000, [20000]),
    Case("dropout of most", _mostly_dropped),
]
