"""Normalization, look-ups, recurrent layers and losses."""

import math
from collections.abc import Callable
from typing import Any

from paddle_ref.core.dtype import float32, float64, uint8
from paddle_ref.jit.builder import Builder, Value
from paddle_ref.jit.merging import Varying
from paddle_ref.jit.rules.creation import full
from paddle_ref.jit.rules.renaming import renamed, unchanged
from paddle_ref.kernels.rnn.stack import Spec

# Results that only training reads. Paddle's ops have them all the same.
SCRATCH = Value(uint8, (Varying(()),))


def batch_norm(
    builder: Builder, out: Any, x: Value, *per_channel: Value, axis: int, training: bool, **how: Any
) -> Any:
    if training:
        builder.refuse("batch_norm uses the statistics of the batch, even in eval mode.")
    weight, bias, mean, variance = per_channel
    attrs = {"is_test": True, "use_global_stats": True, "trainable_statistics": False, **how}
    likes = [out[0], *[mean] * 4, SCRATCH]
    inputs, layout = (x, mean, variance, weight, bias), "NCHW" if axis == 1 else "NHWC"
    return builder.add("batch_norm", likes, *inputs, data_format=layout, **attrs)[:1]


def layer_norm(
    builder: Builder, out: Value, x: Value, *weights: Value | None, axes: Any, epsilon: float
) -> Value:
    flat = [
        builder.add("reshape", w.shaped(math.prod(w.shape)), w, shape=[-1])
        if w and len(w.shape) != 1
        else w
        for w in weights
    ]
    statistics = Value(float64 if x.dtype is float64 else float32, x.shape[: axes[0]])
    likes = [out, statistics, statistics]
    return builder.add("layer_norm", likes, x, *flat, epsilon=epsilon, begin_norm_axis=axes[0])[0]


def embedding(builder: Builder, out: Value, *inputs: Value, padding_idx: int | None) -> Value:
    padding_idx = -1 if padding_idx is None else padding_idx
    return builder.add("embedding", out, *inputs, padding_idx=padding_idx, sparse=False)


def rnn(builder: Builder, out: Any, x: Value, *rest: Any, spec: Spec) -> Any:
    """Paddle's needs the first states even if they are zero, and all matrices before all biases."""
    if spec.dropout:
        builder.refuse("the recurrent layer drops out. Put it into eval mode.")
    h0, c0, lengths, *weights = rest
    finals = out[1 : 3 if spec.mode == "LSTM" else 2]
    states = [
        given or full(builder, like, shape=like.shape, value=0, dtype=like.dtype)
        for given, like in zip((h0, c0), finals, strict=False)
    ]
    result, _, *finals, _ = builder.add(
        "rnn",
        [out[0], SCRATCH, *finals, SCRATCH],
        *(x, *states, *sorted(weights, key=lambda weight: -len(weight.shape)), lengths),
        dropout_prob=0.0,
        is_bidirec=spec.directions == 2,
        input_size=x.shape[2],
        hidden_size=finals[0].shape[2],
        num_layers=len(weights) // (4 * spec.directions),
        mode=spec.mode,
        seed=0,
        is_test=True,
    )
    return [result, *finals]


RULES: dict[str, Callable[..., Any]] = {
    **{rule.__name__: rule for rule in (batch_norm, layer_norm, embedding, rnn)},
    **unchanged("viterbi_decode"),
    "cross_entropy_with_softmax": renamed(
        "cross_entropy_with_softmax", use_softmax=True, numeric_stable_mode=True
    ),
}
