"""``SimpleRNN``, ``GRU`` and ``LSTM``. All layers, directions and steps are one ``rnn`` op."""

from collections.abc import Callable
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.grad_mode import is_grad_enabled
from paddle_ref.eager.ops.manipulation import stack
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn import functional
from paddle_ref.nn.cells import WEIGHT_NAMES, GRUCell, LSTMCell, SimpleRNNCell, h_and_c
from paddle_ref.nn.containers import LayerList
from paddle_ref.nn.unrolled import RNN, BiRNN, check_lengths


class _Recurrent(LayerList):
    """As in Paddle, a weight is both ``weight_ih_l0`` and ``0.cell.weight_ih``."""

    proj_size = 0

    def _build(
        self,
        mode: str,
        input_size: int,
        num_layers: int,
        direction: str,
        time_major: bool,
        dropout: float,
        make_cell: Callable[[int], Any],
    ) -> None:
        op = type(self).__name__
        checks.one_of(op, "direction", direction, ["forward", "bidirect", "bidirectional"])
        if not 0 <= dropout <= 1:
            raise InvalidArgument(f"{op}: dropout must be from 0 to 1, but it is {dropout}.")
        self.mode, self.input_size, self.time_major = mode, input_size, time_major
        self.num_layers, self.dropout = checks.positive(op, "num_layers", num_layers), dropout
        self.num_directions = 1 if direction == "forward" else 2
        self._weight_names: list[str] = []
        for layer in range(num_layers):
            cells = [make_cell(input_size) for _ in range(self.num_directions)]
            if len(cells) == 1:
                self.append(RNN(cells[0], time_major=time_major))
            else:
                self.append(BiRNN(cells[0], cells[1], time_major))
            self.hidden_size = cells[0].hidden_size
            input_size = len(cells) * (self.proj_size or self.hidden_size)
            for cell, suffix in zip(cells, ["", "_reverse"], strict=False):
                for name in WEIGHT_NAMES:
                    flat_name, weight = f"{name}_l{layer}{suffix}", getattr(cell, name)
                    setattr(self, flat_name, weight)
                    self._weight_names.append(flat_name)
        self._weight_names.sort(key=lambda name: name.startswith("bias"))

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, Any]:
        """The last layer's output at each step, zero in the padding, and the final states."""
        h0, c0 = self._checked_states(inputs, initial_states, sequence_length)
        if self.proj_size:
            return self._step_by_step(inputs, h0, c0, sequence_length)
        weights = self._weights()
        if h0 is None:
            batch = inputs.shape[int(self.time_major)]
            shape = [self.num_layers * self.num_directions, batch, self.hidden_size]
            h0 = create("full", inputs.place, shape=shape, value=0, dtype=inputs.dtype)
            c0 = h0 if self.mode == "LSTM" else None
        tensors = [tensor for tensor in (inputs, h0, c0, *weights) if tensor is not None]
        dropout = self.dropout if self.training and self.num_layers > 1 else 0.0
        has_backward = is_grad_enabled() and not all(t.stop_gradient for t in tensors)
        attrs = {"mode": self.mode, "input_size": self.input_size, "hidden_size": self.hidden_size}
        attrs |= {"num_layers": self.num_layers, "is_bidirec": self.num_directions == 2}
        attrs |= {"dropout_prob": dropout, "is_test": not (dropout or has_backward)}
        x = inputs if self.time_major else apply("transpose", inputs, perm=(1, 0, 2))
        out, h, c, _ = apply("rnn", x, h0, c0, sequence_length, *weights, **attrs)
        out = out if self.time_major else apply("transpose", out, perm=(1, 0, 2))
        return out, h if c is None else (h, c)

    def flatten_parameters(self) -> None:
        """This does nothing. Paddle rearranges the weights for cuDNN here; we pack them when a
        kernel needs it.
        """

    def _checked_states(self, inputs: Tensor, states: Any, lengths: Any) -> tuple[Any, Any]:
        op = type(self).__name__
        axes = ["steps", "batch"] if self.time_major else ["batch", "steps"]
        *sizes, width = checks.require_rank(op, "inputs", inputs, [*axes, "input_size"])
        if width != self.input_size:
            raise InvalidArgument(
                f"{op}: input_size is {self.input_size}, but inputs have the shape {inputs.shape}."
            )
        batch = sizes[axes.index("batch")]
        if lengths is not None:
            check_lengths(op, lengths, batch)
        if states is None:
            return None, None
        h0, c0 = h_and_c(op, states) if self.mode == "LSTM" else (states, None)
        sweeps = self.num_layers * self.num_directions
        checks.require_shape(
            op, "the state h", h0, (sweeps, batch, self.proj_size or self.hidden_size)
        )
        if c0 is not None:
            checks.require_shape(op, "the state c", c0, (sweeps, batch, self.hidden_size))
        return h0, c0

    def _weights(self) -> list[Tensor]:
        """In Paddle's order: the weights of every sweep, and then the biases."""
        return [checks.tensor(name, self._parameters[name]) for name in self._weight_names]

    def _step_by_step(self, x: Tensor, h0: Any, c0: Any, lengths: Any) -> tuple[Tensor, Any]:
        """The ``rnn`` op has no projection, so with ``proj_size`` the cells run, as in Paddle."""
        finals: list[Any] = []
        for depth, layer in enumerate(self):
            if depth and self.training and self.dropout:
                x = functional.dropout(x, self.dropout)
            sweeps = range(len(finals), len(finals) + self.num_directions)
            states = [None if h0 is None else (h0[i], c0[i]) for i in sweeps]
            x, final = layer(x, states if self.num_directions == 2 else states[0], lengths)
            finals += final if self.num_directions == 2 else [final]
        return x, tuple(stack(part) for part in zip(*finals, strict=True))

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}, num_layers={self.num_layers}"


class SimpleRNN(_Recurrent):
    """Runs one or more layers of ``SimpleRNNCell`` over sequences, in one or both directions. It
    returns the outputs of all time steps and the final states.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.activation = activation
        attrs = (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        mode = "RNN_RELU" if activation == "relu" else "RNN_TANH"
        self._build(
            mode,
            input_size,
            num_layers,
            direction,
            time_major,
            dropout,
            make_cell=lambda width: SimpleRNNCell(width, hidden_size, activation, *attrs),
        )


class GRU(_Recurrent):
    """Runs one or more layers of ``GRUCell`` over sequences, in one or both directions. It returns
    the outputs of all time steps and the final states.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        attrs = (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        self._build(
            "GRU",
            input_size,
            num_layers,
            direction,
            time_major,
            dropout,
            make_cell=lambda width: GRUCell(width, hidden_size, *attrs),
        )


class LSTM(_Recurrent):
    """Runs one or more layers of ``LSTMCell`` over sequences, in one or both directions. It returns
    the outputs of all time steps and the final states ``(h, c)``.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.proj_size = proj_size
        attrs = (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        self._build(
            "LSTM",
            input_size,
            num_layers,
            direction,
            time_major,
            dropout,
            make_cell=lambda width: LSTMCell(width, hidden_size, *attrs, proj_size),
        )
