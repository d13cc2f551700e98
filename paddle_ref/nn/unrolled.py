"""Any cell, the user's own included, stepped through a sequence in Python."""

from collections.abc import Callable
from functools import partial
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.dtype import HALVES
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager import tracing
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.arithmetic import where
from paddle_ref.eager.ops.manipulation import concat, stack
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.layer import Layer


class RNN(Layer):
    """Runs a cell over each step of a sequence."""

    def __init__(self, cell: Layer, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Any = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        """After a sequence ends, its state stops changing. As in Paddle, its output is
        not zeroed.
        """
        time_axis = 0 if self.time_major else 1
        if len(shape_of("RNN", inputs)) < 2 or inputs.shape[time_axis] == 0:
            raise InvalidArgument(f"RNN: inputs of shape {inputs.shape} have no time steps.")
        steps, batch = inputs.shape[time_axis], inputs.shape[1 - time_axis]
        states = initial_states
        if states is None:
            states = self.cell.get_initial_states(inputs, batch_dim_idx=1 - time_axis)
        inputs = inputs if self.time_major else inputs.transpose(0, 1)
        running = (
            None if sequence_length is None else _running(sequence_length, steps, batch, inputs)
        )
        if self.is_reverse:
            inputs, running = inputs.flip(0), None if running is None else running.flip(0)

        outputs = []
        for step in range(steps):
            output, new = self.cell(inputs[step], states, **kwargs)
            outputs.append(output)
            states = (
                new if running is None else _each(partial(_advanced, running[step]), new, states)
            )
        joined = _each(lambda *per_step: stack(per_step, time_axis), *outputs)
        return _each(lambda x: x.flip(time_axis), joined) if self.is_reverse else joined, states


class BiRNN(Layer):
    """Runs one cell forward over a sequence and another backward, and joins their outputs."""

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


def _running(lengths: Tensor, steps: int, batch: int, like: Tensor) -> Tensor:
    """For each step and each sequence, 1 if the sequence has not yet ended, and otherwise 0."""
    check_lengths("RNN", lengths, batch)
    with inner_steps():
        if not tracing.active and not lengths.clip(0, steps).equal_all(lengths):
            raise InvalidArgument(f"RNN: each sequence_length must be from 0 to {steps}.")
    return apply("sequence_mask", lengths, max_len=steps, out_dtype=like.dtype).t()


def _advanced(running: Tensor, new: Tensor, old: Tensor) -> Tensor:
    share = running.reshape([-1] + [1] * (new.ndim - 1))
    share = share if share.dtype in HALVES else share.astype(new.dtype)
    with inner_steps():  # NaN in the padding would survive a product with 0
        new = where(share.not_equal(0), new, 0)
    return new * share + old * share.scale(-1, 1)


def _each(function: Callable[..., Tensor], *nests: Any) -> Any:
    """Apply ``function`` to the tensors that stand in the same place of nested tuples."""
    if isinstance(nests[0], Tensor):
        return function(*nests)
    return tuple(_each(function, *members) for members in zip(*nests, strict=True))
