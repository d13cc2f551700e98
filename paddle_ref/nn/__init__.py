"""``paddle.nn``: layers."""

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.nn import functional, initializer, utils
from paddle_ref.nn.attention import MultiHeadAttention
from paddle_ref.nn.cells import GRUCell, LSTMCell, RNNCellBase, SimpleRNNCell
from paddle_ref.nn.clip import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue
from paddle_ref.nn.common import (
    Bilinear,
    Dropout,
    Dropout2D,
    Embedding,
    Flatten,
    Identity,
    Linear,
    Pad2D,
    PReLU,
)
from paddle_ref.nn.containers import LayerDict, LayerList, ParameterList, Sequential
from paddle_ref.nn.conv import Conv1D, Conv1DTranspose, Conv2D, Conv2DTranspose
from paddle_ref.nn.layer import Layer
from paddle_ref.nn.normalization import (
    BatchNorm,
    BatchNorm1D,
    BatchNorm2D,
    GroupNorm,
    InstanceNorm2D,
    LayerNorm,
)
from paddle_ref.nn.recurrent import GRU, LSTM, SimpleRNN
from paddle_ref.nn.stateless import (
    ELU,
    GELU,
    SELU,
    AdaptiveAvgPool1D,
    AdaptiveAvgPool2D,
    AdaptiveMaxPool2D,
    AvgPool1D,
    AvgPool2D,
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    CTCLoss,
    Hardsigmoid,
    Hardswish,
    KLDivLoss,
    L1Loss,
    LeakyReLU,
    LogSoftmax,
    MaxPool1D,
    MaxPool2D,
    Mish,
    MSELoss,
    NLLLoss,
    PixelShuffle,
    ReLU,
    ReLU6,
    Sigmoid,
    Silu,
    SmoothL1Loss,
    Softmax,
    Softplus,
    Swish,
    Tanh,
    Unfold,
    Upsample,
    UpsamplingBilinear2D,
    UpsamplingNearest2D,
)
from paddle_ref.nn.synchronized import SyncBatchNorm
from paddle_ref.nn.transformer import Transformer, TransformerDecoder, TransformerEncoder
from paddle_ref.nn.transformer_layers import TransformerDecoderLayer, TransformerEncoderLayer
from paddle_ref.nn.unrolled import RNN, BiRNN

__getattr__ = _missing_names(globals())
