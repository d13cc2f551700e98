"""``paddle.nn.functional``: the layers' computations, without their parameters."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.eager.ops.arithmetic import relu, sigmoid, tanh
from paddle_ref.nn.functional.activation import log_softmax, softmax
from paddle_ref.nn.functional.common import embedding, linear
from paddle_ref.nn.functional.conv import conv2d
from paddle_ref.nn.functional.loss import cross_entropy, mse_loss

__getattr__ = _missing_names(globals())
