"""Any cell, the user's own included, stepped through a sequence in Python."""

from collections.abc import Callable
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.ops.arithmetic import where
from paddle_ref.eager.ops.manipulation import concat, stack
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.layer import Layer


class RNN(Layer):
    def __init__(self, cell: Layer, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Any = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        """Past a sequence's end its state stands still. As in Paddle, its output is not zeroed."""
        time_axis = 0 if self.time_major else 1
        if len(shape_of("RNN", inputs)) < 2 or inputs.shape[time_axis] == 0:
            raise InvalidArgument(f"RNN: inputs of shape {inputs.shape} have no time steps.")
        steps, batch = inputs.shape[time_axis], inputs.shape[1 - time_axis]
        if sequence_length is not None:
            check_lengths("RNN", sequence_length, batch)
            if ((sequence_length < 0) | (sequence_length > steps)).any():
                raise InvalidArgument(f"RNN: each sequence_length must be from 0 to {steps}.")
        states = initial_states
        if states is None:
            states = self.cell.get_initial_states(inputs, batch_dim_idx=1 - time_axis)

        outputs: list[Any] = [None] * steps
        for step in reversed(range(steps)) if self.is_reverse else range(steps):
            x = inputs[step] if self.time_major else inputs[:, step]
            outputs[step], new = self.cell(x, states, **kwargs)
            is_running = None if sequence_length is None else sequence_length > step
            states = new if is_running is None else _advanced(is_running, new, states)
        return _each(lambda *per_step: stack(per_step, time_axis), *outputs), states


class BiRNN(Layer):
    def __init__(self, cell_fw: Layer, cell_bw: Layer, time_major: bool = False) -> None:
        super().__init__()
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Any = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        sweeps = RNN(self.cell_fw, False, self.time_major), RNN(self.cell_bw, True, self.time_major)
        pairs = zip(sweeps, initial_states or (None, None), strict=True)
        results = [sweep(inputs, states, sequence_length, **kwargs) for sweep, states in pairs]
        outputs, finals = zip(*results, strict=True)
        return _each(lambda *both: concat(both, -1), *outputs), finals


def check_lengths(op: str, lengths: Tensor, batch: int) -> None:
    checks.require_integers(op, "sequence_length", lengths)
    checks.require_shape(op, "sequence_length", lengths, (batch,))


def _advanced(is_running: Tensor, new: Any, old: Any) -> Any:
    return _each(lambda a, b: where(is_running.reshape([-1] + [1] * (a.ndim - 1)), a, b), new, old)


def _each(function: Callable[..., Tensor], *nests: Any) -> Any:
    """Apply ``function`` to the tensors that stand in the same place of nested tuples."""
    if isinstance(nests[0], Tensor):
        return function(*nests)
    return tuple(_each(function, *members) for members in zip(*nests, strict=True))
