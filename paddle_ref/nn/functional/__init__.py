"""``paddle.nn.functional``: the layers' computations, without their parameters."""

from paddle_ref.eager.keywords import add_keywords as _add_keywords
from paddle_ref.eager.ops.arithmetic import relu, sigmoid, tanh
from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.nn.functional.activation import (
    elu,
    gelu,
    hardsigmoid,
    hardswish,
    leaky_relu,
    log_softmax,
    mish,
    prelu,
    relu6,
    selu,
    silu,
    softmax,
    softplus,
    swish,
)
from paddle_ref.nn.functional.attention import scaled_dot_product_attention
from paddle_ref.nn.functional.common import bilinear, dropout, dropout2d, embedding, linear
from paddle_ref.nn.functional.conv import conv2d, conv2d_transpose
from paddle_ref.nn.functional.loss import (
    cross_entropy,
    ctc_loss,
    l1_loss,
    label_smooth,
    mse_loss,
    nll_loss,
    one_hot,
    softmax_with_cross_entropy,
)
from paddle_ref.nn.functional.normalization import (
    batch_norm,
    cosine_similarity,
    group_norm,
    instance_norm,
    layer_norm,
    normalize,
)
from paddle_ref.nn.functional.patches import fold, grid_sample, pixel_shuffle, unfold
from paddle_ref.nn.functional.pointwise_loss import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    kl_div,
    sigmoid_focal_loss,
    smooth_l1_loss,
)
from paddle_ref.nn.functional.pooling import (
    adaptive_avg_pool2d,
    adaptive_max_pool2d,
    avg_pool2d,
    max_pool2d,
    max_unpool2d,
)
from paddle_ref.nn.functional.resizing import interpolate, pad, upsample
from paddle_ref.nn.functional.rows import (
    adaptive_avg_pool1d,
    avg_pool1d,
    conv1d,
    conv1d_transpose,
    max_pool1d,
)

_add_keywords(globals())
__getattr__ = _missing_names(globals())
