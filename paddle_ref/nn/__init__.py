"""``paddle.nn``: layers."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.nn import functional, initializer
from paddle_ref.nn.cells import GRUCell, LSTMCell, RNNCellBase, SimpleRNNCell
from paddle_ref.nn.clip import ClipGradByGlobalNorm
from paddle_ref.nn.common import Dropout, Embedding, Flatten, Identity, Linear
from paddle_ref.nn.containers import LayerList, Sequential
from paddle_ref.nn.conv import Conv2D, Conv2DTranspose
from paddle_ref.nn.layer import Layer
from paddle_ref.nn.normalization import BatchNorm, BatchNorm1D, BatchNorm2D, LayerNorm
from paddle_ref.nn.recurrent import GRU, LSTM, SimpleRNN
from paddle_ref.nn.stateless import (
    GELU,
    AdaptiveAvgPool2D,
    AvgPool2D,
    CrossEntropyLoss,
    Hardsigmoid,
    Hardswish,
    L1Loss,
    LeakyReLU,
    LogSoftmax,
    MaxPool2D,
    MSELoss,
    ReLU,
    ReLU6,
    Sigmoid,
    Silu,
    Softmax,
    Swish,
    Tanh,
    Upsample,
)
from paddle_ref.nn.unrolled import RNN, BiRNN

__getattr__ = _missing_names(globals())
