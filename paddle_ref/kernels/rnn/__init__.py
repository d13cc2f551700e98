"""The ``rnn`` op and its gradient, for every kind of cell.

``schedule`` orders the work, ``cells`` holds the equations, ``sweep`` runs one layer in one
direction, and ``stack`` joins the sweeps. A library replaces only the sweeps.
"""

from typing import Any, Literal

from paddle_ref.core import checks, flags
from paddle_ref.core.dtype import float32, float64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SATURATING, SUMS
from paddle_ref.kernels.lowering import Launch, Operand, lowers
from paddle_ref.kernels.rnn import stack, sweep
from paddle_ref.kernels.rnn.stack import Spec
from paddle_ref.kernels.seeds import next_seed

WEIGHT_NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


@kernel(
    [float32, float64],
    as_is=("lengths",),
    outputs=("out", "h", "c", "reserve"),
    error=[SUMS, SATURATING],
)
def rnn(
    x: Array, h0: Array | None, c0: Array | None, lengths: Array | None, *weights: Array, spec: Spec
) -> tuple[Any, ...]:
    """``x`` is (steps, batch, features). ``weights`` has W_ih, W_hh, b_ih, b_hh per sweep."""
    return stack.forward(sweep.forward, x, h0, c0, lengths, *weights, spec=spec)


def _result_shapes(
    x: Operand, *_: Any, mode: str, hidden_size: int, num_layers: int, is_bidirec: bool, **__: Any
) -> list[Shape]:
    state = (num_layers * (1 + is_bidirec), x.shape[1], hidden_size)
    return [(*x.shape[:2], hidden_size * (1 + is_bidirec)), *[state] * (1 + (mode == "LSTM"))]


def _uses_batch() -> bool:
    return flags.get("FLAGS_rnn_use_batch") is not False


@lowers(rnn, shape=_result_shapes, setting=_uses_batch)
def _rnn(
    op: str,
    x: Operand,
    h0: Operand | None,
    c0: Operand | None,
    lengths: Operand | None,
    *parameters: Operand,
    mode: Literal["LSTM", "GRU", "RNN_TANH", "RNN_RELU"],
    input_size: int,
    hidden_size: int,
    num_layers: int = 1,
    is_bidirec: bool = False,
    dropout_prob: float = 0.0,
    is_test: bool = True,
) -> Any:
    """Paddle lists the two weights of every sweep, and then the two biases of every sweep.

    With ``is_test`` nothing is kept for backward. Native code must never meet a tensor of another
    shape, so all are checked.
    """
    directions = 1 + is_bidirec
    sweeps, rows = num_layers * directions, {"LSTM": 4, "GRU": 3}.get(mode, 1) * hidden_size
    if len(parameters) != 4 * checks.positive(op, "num_layers", num_layers) * directions:
        raise InvalidArgument(f"{op}: {len(parameters)} weights do not make {sweeps} sweeps.")
    steps, batch, _ = checks.require_rank(op, "x", x, ["steps", "batch", "input_size"])
    checks.require_shape(op, "x", x, (steps, batch, input_size))
    states = list(filter(None, [h0, c0]))
    for state in states:
        checks.require_shape(op, "the initial state", state, (sweeps, batch, hidden_size))
    if lengths:
        checks.require_integers(op, "sequence_length", lengths)
        checks.require_shape(op, "sequence_length", lengths, (batch,))
    weights: list[Operand] = []
    for first in range(0, 2 * sweeps, 2):
        width = input_size if first < 2 * directions else directions * hidden_size
        own = *parameters[first : first + 2], *parameters[2 * sweeps + first :][:2]
        shapes = (rows, width), (rows, hidden_size), (rows,), (rows,)
        for name, weight, shape in zip(WEIGHT_NAMES, own, shapes, strict=True):
            if weight.shape != shape:
                checks.require_shape(op, f"{name}_l{first // 2 // directions}", weight, shape)
        weights += own
    checks.same_dtype(op, [x, *states, *weights])
    dropout = 0.0 if is_test else dropout_prob
    seed = next_seed() if dropout else 0
    spec = Spec(mode, directions, _uses_batch(), not is_test, dropout, seed)
    return Launch({"spec": spec}, [x, h0, c0 if mode == "LSTM" else None, lengths, *weights])


@gradient(rnn)
def rnn_grad(
    x: Array,
    lengths: Array | None,
    reserve: Array,
    out_grad: Array | None,
    h_grad: Array | None,
    c_grad: Array | None,
    *weights: Array,
    spec: Spec,
    wanted: tuple[bool, ...],
) -> tuple[Any, ...]:
    tensors = (x, lengths, reserve, out_grad, h_grad, c_grad, *weights)
    return stack.backward(sweep.backward, *tensors, spec=spec, wanted=wanted)
