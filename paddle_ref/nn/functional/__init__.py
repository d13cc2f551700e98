"""``paddle.nn.functional``: the layers' computations, without their parameters."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.eager.keywords import add_keywords as _add_keywords
from paddle_ref.eager.ops.arithmetic import relu, sigmoid, tanh
from paddle_ref.nn.functional.activation import (
    gelu,
    hardsigmoid,
    hardswish,
    leaky_relu,
    log_softmax,
    relu6,
    silu,
    softmax,
    swish,
)
from paddle_ref.nn.functional.common import dropout, embedding, linear
from paddle_ref.nn.functional.conv import conv2d, conv2d_transpose
from paddle_ref.nn.functional.loss import cross_entropy, l1_loss, label_smooth, mse_loss, one_hot
from paddle_ref.nn.functional.normalization import batch_norm, layer_norm
from paddle_ref.nn.functional.pooling import adaptive_avg_pool2d, avg_pool2d, max_pool2d
from paddle_ref.nn.functional.resizing import interpolate, pad

_add_keywords(globals())
__getattr__ = _missing_names(globals())
