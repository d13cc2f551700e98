"""One step of a recurrent layer. As in Paddle, a cell is made of ordinary ops."""

import math
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import HALVES
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import create
from paddle_ref.eager.ops.arithmetic import matmul, relu, sigmoid, tanh
from paddle_ref.eager.parameter import ParamAttr
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.initializer import Constant, Uniform
from paddle_ref.nn.layer import Layer

WEIGHT_NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


class RNNCellBase(Layer):
    """A cell maps ``(inputs, states)`` to ``(outputs, new_states)``, and has a ``state_shape``."""

    def get_initial_states(
        self,
        batch_ref: Tensor,
        shape: Any = None,
        dtype: Any = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> Any:
        """Constant states for a batch as large as that of ``batch_ref``."""
        shape = self.state_shape if shape is None else shape
        if isinstance(shape[0], list | tuple):
            rest = (dtype, init_value, batch_dim_idx)
            return tuple(self.get_initial_states(batch_ref, each, *rest) for each in shape)
        sizes = [batch_ref.shape[batch_dim_idx], *(size for size in shape if size != -1)]
        if dtype is None:  # under AMP the input is in low precision, but the states are not
            like = [*self.parameters(), batch_ref][0 if batch_ref.dtype in HALVES else -1]
            dtype = like.dtype if like.dtype.kind == "float" else self._dtype
        return create("full", batch_ref.place, shape=sizes, value=init_value, dtype=dtype)


class _GatedCell(RNNCellBase):
    """The four weights that every built-in cell has, with ``gates`` blocks of rows each."""

    def __init__(
        self, gates: int, input_size: int, hidden_size: int, attrs: list[Any], h_size: int = 0
    ) -> None:
        super().__init__()
        self.input_size = checks.positive(type(self).__name__, "input_size", input_size)
        self.hidden_size = checks.positive(type(self).__name__, "hidden_size", hidden_size)
        rows, bound = gates * hidden_size, 1 / math.sqrt(hidden_size)
        self._initializer = Uniform(-bound, bound)
        shapes = [[rows, input_size], [rows, h_size or hidden_size], [rows], [rows]]
        for name, shape, attr in zip(WEIGHT_NAMES, shapes, attrs, strict=True):
            is_bias = len(shape) == 1
            if attr is False:  # Paddle keeps a constant in its place
                attr = ParamAttr(initializer=Constant(0 if is_bias else 1), trainable=False)
            setattr(
                self, name, self.create_parameter(shape, attr, None, is_bias, self._initializer)
            )

    @property
    def state_shape(self) -> Any:
        return (self.hidden_size,)

    def _products(self, inputs: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
        op = type(self).__name__
        batch, _ = checks.require_rank(op, "inputs", inputs, ["batch", "input_size"])
        checks.require_shape(op, "inputs", inputs, (batch, self.input_size))
        checks.require_shape(op, "the state h", h, (batch, self.weight_hh.shape[1]))
        from_x = matmul(inputs, self.weight_ih, transpose_y=True) + self.bias_ih
        return from_x, matmul(h, self.weight_hh, transpose_y=True) + self.bias_hh

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


class SimpleRNNCell(_GatedCell):
    """One time step of a plain recurrent network, with ``tanh`` or ``relu`` as its activation."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        activation: str = "tanh",
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        attrs = [weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr]
        super().__init__(1, input_size, hidden_size, attrs)
        self.activation = checks.one_of("SimpleRNN", "activation", activation, ["tanh", "relu"])

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, Tensor]:
        h = self.get_initial_states(inputs) if states is None else states
        from_x, from_h = self._products(inputs, h)
        h = (tanh if self.activation == "tanh" else relu)(from_x + from_h)
        return h, h


class GRUCell(_GatedCell):
    """One time step of a gated recurrent unit. The new state ``h`` is also the output."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        attrs = [weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr]
        super().__init__(3, input_size, hidden_size, attrs)

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, Tensor]:
        h = self.get_initial_states(inputs) if states is None else states
        (x_r, x_z, x_n), (h_r, h_z, h_n) = (part.split(3, 1) for part in self._products(inputs, h))
        n = tanh(x_n + sigmoid(x_r + h_r) * h_n)
        h = n + sigmoid(x_z + h_z) * (h - n)
        return h, h


class LSTMCell(_GatedCell):
    """One time step of an LSTM. It returns the output ``h`` and the new states ``(h, c)``."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        attrs = [weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr]
        if proj_size and not 0 < proj_size < hidden_size:
            raise InvalidArgument(f"LSTM: proj_size must be below {hidden_size}, not {proj_size}.")
        super().__init__(4, input_size, hidden_size, attrs, proj_size)
        self.proj_size = proj_size
        if proj_size:
            shape = [hidden_size, proj_size]
            self.weight_ho = self.create_parameter(shape, default_initializer=self._initializer)

    @property
    def state_shape(self) -> Any:
        return (self.proj_size or self.hidden_size,), (self.hidden_size,)

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        h, c = h_and_c("LSTMCell", self.get_initial_states(inputs) if states is None else states)
        from_x, from_h = self._products(inputs, h)
        checks.require_shape("LSTMCell", "the state c", c, (inputs.shape[0], self.hidden_size))
        i, f, g, o = (from_x + from_h).split(4, 1)
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)
        h = matmul(h, self.weight_ho) if self.proj_size else h
        return h, (h, c)


def h_and_c(op: str, states: Any) -> tuple[Tensor, Tensor]:
    if not isinstance(states, list | tuple) or len(states) != 2 or states[1] is None:
        raise InvalidArgument(f"{op}: the states must be a pair of tensors, (h, c).")
    return states[0], states[1]
