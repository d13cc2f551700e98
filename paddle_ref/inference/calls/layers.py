"""Normalization, look-ups, recurrent layers and losses."""

from typing import Any, Literal

from paddle_ref import text
from paddle_ref.core import flags
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import call
from paddle_ref.kernels.rnn.stack import Spec
from paddle_ref.nn import functional
from paddle_ref.nn.unrolled import check_lengths


@call
def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
) -> Tensor:
    return functional.batch_norm(
        x, mean, variance, scale, bias, epsilon=epsilon, data_format=data_format
    )


@call
def layer_norm(
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-5,
    begin_norm_axis: int = 1,
) -> Tensor:
    return functional.layer_norm(x, x.shape[begin_norm_axis:], scale, bias, epsilon)


@call
def softmax(x: Tensor, *, axis: int = -1) -> Tensor:
    return functional.softmax(x, axis)


@call
def log_softmax(x: Tensor, *, axis: int = -1) -> Tensor:
    return functional.log_softmax(x, axis)


@call
def embedding(x: Tensor, weight: Tensor, *, padding_idx: int = -1) -> Tensor:
    return functional.embedding(x, weight, None if padding_idx == -1 else padding_idx)


@call
def one_hot(x: Tensor, *, num_classes: int) -> Tensor:
    return functional.one_hot(x, num_classes)


@call
def rnn(
    x: Tensor,
    h0: Tensor,
    c0: Tensor | None,
    lengths: Tensor | None,
    *parameters: Tensor,
    mode: Literal["LSTM", "GRU", "RNN_TANH", "RNN_RELU"],
    input_size: int,
    hidden_size: int,
    num_layers: int = 1,
    is_bidirec: bool = False,
) -> list[Tensor]:
    """Paddle lists the two weights of every sweep, and then the two biases of every sweep."""
    op, directions = "rnn", 1 + bool(is_bidirec)
    sweeps, rows = num_layers * directions, {"LSTM": 4, "GRU": 3}.get(mode, 1) * hidden_size
    if len(parameters) != 4 * checks.positive(op, "num_layers", num_layers) * directions:
        raise InvalidArgument(f"{op}: {len(parameters)} weights do not make {sweeps} sweeps.")
    # Native code must never meet a tensor of another shape.
    steps, batch, _ = checks.require_rank(op, "x", x, ["steps", "batch", "input_size"])
    checks.require_shape(op, "x", x, (steps, batch, input_size))
    states: list[Any] = [h0, c0] if mode == "LSTM" else [h0]
    for state in states:
        checks.require_shape(op, "the initial state", state, (sweeps, batch, hidden_size))
    if lengths is not None:
        check_lengths(op, lengths, batch)
    weights = []
    for sweep in range(sweeps):
        width = input_size if sweep < directions else directions * hidden_size
        positions = [2 * sweep, 2 * sweep + 1, 2 * (sweeps + sweep), 2 * (sweeps + sweep) + 1]
        shapes = [(rows, width), (rows, hidden_size), (rows,), (rows,)]
        for position, shape in zip(positions, shapes, strict=True):
            checks.require_shape(op, f"weight {position}", parameters[position], shape)
            weights.append(parameters[position])
    checks.same_dtype(op, [x, *states, *weights])
    spec = Spec(mode, directions, use_batch=flags.get("FLAGS_rnn_use_batch") is not False)
    return apply(op, x, *[*states, None][:2], lengths, *weights, spec=spec)[: 1 + len(states)]


@call
def cross_entropy_with_softmax(
    logits: Tensor,
    label: Tensor,
    *,
    soft_label: bool = False,
    use_softmax: Literal[True] = True,
    ignore_index: int = -100,
    axis: int = -1,
) -> list[Tensor]:
    op = "cross_entropy_with_softmax"
    axis, shape = checks.axis_of(op, axis, logits.ndim), logits.shape
    if not soft_label:
        checks.require_integers(op, "label", label)
        shape[axis : axis + 1] = [1]
    checks.require_shape(op, "label", label, tuple(shape))
    return apply(op, logits, label, soft_label=soft_label, ignore_index=ignore_index, axis=axis)


@call
def label_smooth(label: Tensor, prior: Tensor | None = None, *, epsilon: float) -> Tensor:
    if not label.ndim or (prior is not None and prior.size != label.shape[-1]):
        raise InvalidArgument(f"label_smooth: the prior does not suit the shape {label.shape}.")
    return apply("label_smooth", label, None if prior is None else prior.flatten(), epsilon=epsilon)


@call
def accuracy(scores: Tensor, indices: Tensor, label: Tensor) -> list[Tensor]:
    batch, _ = checks.require_rank("accuracy", "indices", indices, ["batch", "k"])
    return apply("accuracy", scores, indices, label.reshape([batch, 1]))


@call
def viterbi_decode(
    potentials: Tensor, transitions: Tensor, lengths: Tensor, *, include_bos_eos_tag: bool = True
) -> tuple[Tensor, Tensor]:
    return text.viterbi_decode(potentials, transitions, lengths, include_bos_eos_tag)
