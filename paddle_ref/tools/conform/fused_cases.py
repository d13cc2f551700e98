"""The cases of the ops that only the predictor's passes make, and of those between them."""

from typing import Any

import numpy as np

from paddle_ref.eager.apply import apply
from paddle_ref.kernels.fused import ACTIVATIONS, Activation
from paddle_ref.tools.conform.case import Case


def _fused(op: str, shapes: list[tuple[int, ...]], **attrs: Any) -> Case:
    """These ops have no gradient, so their inputs are constants."""
    random = np.random.default_rng(5)
    inputs = [random.uniform(-1, 1, shape) for shape in shapes]
    arguments = [*(str(list(shape)) for shape in shapes), *(f"{k}={v}" for k, v in attrs.items())]
    name = f"{op}({', '.join(arguments)})"
    return Case(name, lambda paddle, *tensors: apply(op, *tensors, **attrs), inputs)


def _squeezed_and_excited(paddle: Any, x: Any) -> Any:
    pooling = paddle.nn.functional
    x = pooling.max_pool2d(x * pooling.adaptive_avg_pool2d(x, 1) + x, 2)
    return [paddle.concat([x, x[:, :width] * 2], 1) for width in (64, 5)], paddle.concat([x, x], 2)


_ENDINGS = [Activation(kind, 0.25, 0.5, 1.5, -0.25) for kind in ACTIVATIONS]
FUSED = [
    *(_fused("fc", [(3, 9), (9, 5), (5,)], activation=each) for each in _ENDINGS),
    _fused("fc", [(17, 2, 35), (70, 67)]),
    _fused("fc", [(2, 3, 4), (4, 1), (1,)], in_num_col_dims=2),
    _fused("fc", [(0, 4), (4, 3)]),
    *(_fused("fused_conv2d", [(1, 3, 4, 5), (6, 3, 2, 2), (6,)], activation=e) for e in _ENDINGS),
    _fused("fused_conv2d", [(2, 3, 7, 6), (5, 3, 3, 2), (5,), (2, 5, 7, 7)], paddings=(1, 1)),
    _fused("fused_conv2d", [(1, 128, 3, 3), (128, 128, 1, 1), (128,), (1, 128, 1, 1)]),
    _fused("fused_conv2d", [(1, 4, 9, 9), (6, 2, 3, 3)], dilations=(2, 1), groups=2),
    _fused("fused_conv2d", [(1, 19, 8, 7), (19, 1, 3, 3)], strides=(2, 2), groups=19),
    _fused("fused_conv2d", [(1, 5, 6, 3), (4, 3, 3, 3)], data_format="NHWC"),
    _fused("fused_conv2d", [(0, 2, 3, 3), (2, 2, 1, 1)]),
    _fused("fused_conv2d_transpose", [(2, 3, 4, 5), (3, 6, 2, 3), (6,)], activation=_ENDINGS[1]),
    _fused("fused_conv2d_transpose", [(1, 128, 2, 1), (128, 128, 2, 2)]),
    *(
        _fused(
            "squeeze_excitation_block",
            [(2, channels, 3, 4), (5, channels, 1, 1), (5,), (channels, 5, 1, 1), (channels,)],
            first=Activation("relu"),
            second=Activation("sigmoid", shift=1.0),
        )
        for channels in (7, 128)
    ),
    Case(
        "two blocks of channels",
        _squeezed_and_excited,
        [np.sin(np.arange(1024.0)).reshape(1, 128, 2, 4)],
    ),
]
