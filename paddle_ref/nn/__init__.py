"""``paddle.nn``: layers."""

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.nn import functional, initializer
from paddle_ref.nn.activation import LogSoftmax, ReLU, Sigmoid, Softmax, Tanh
from paddle_ref.nn.cells import GRUCell, LSTMCell, RNNCellBase, SimpleRNNCell
from paddle_ref.nn.common import Embedding, Flatten, Identity, Linear
from paddle_ref.nn.containers import LayerList, Sequential
from paddle_ref.nn.conv import Conv2D
from paddle_ref.nn.layer import Layer
from paddle_ref.nn.loss import CrossEntropyLoss, MSELoss
from paddle_ref.nn.recurrent import GRU, LSTM, SimpleRNN
from paddle_ref.nn.unrolled import RNN, BiRNN

__getattr__ = _missing_names(globals())
