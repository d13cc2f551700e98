"""The cases that keep state from one call to the next: views, in-place writes and weights."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.tools.conform.case import Case, floats

SQUARE = np.arange(9.0).reshape(3, 3) / 4 - 1
SEQUENCES = np.linspace(-1, 1, 24).reshape(2, 3, 4)


def written_through(view: Callable[[Any], Any]) -> Callable[..., Any]:
    def call(paddle: Any, x: Any) -> Any:
        x = x * 1
        part = view(x)
        part.scale_(2.0, 1.0)
        x.add_(paddle.ones_like(x))
        return x, part

    return call


def recurrent_layer(paddle: Any, kind: str, like: Any, hidden: int, **options: Any) -> Any:
    """A layer with fixed weights, which takes ``like`` as its input."""
    before = paddle.get_default_dtype()
    paddle.set_default_dtype(str(like.dtype).removeprefix("paddle."))
    try:
        layer = getattr(paddle.nn, kind)(like.shape[-1], hidden, **options)
    finally:
        paddle.set_default_dtype(before)
    _load_weights(layer, seed=3)
    return layer


def _load_weights(layer: Any, seed: int) -> None:
    random = np.random.default_rng(seed)
    for weight in layer.parameters():
        weight.set_value(random.uniform(-0.5, 0.5, weight.shape).astype(weight.numpy().dtype))


def ragged(kind: str, lengths: list[int], hidden: int, **options: Any) -> Case:
    def call(paddle: Any, x: Any, h: Any, c: Any, lengths: Any) -> Any:
        layer = recurrent_layer(paddle, kind, x, hidden, **options)
        out, last = layer(x, (h, c) if kind == "LSTM" else h, lengths)
        return out, last, out.mean() + sum(state.mean() for state in last)

    state = floats(2 if "direction" in options else 1, len(lengths), hidden)
    inputs = [floats(len(lengths), 6, 5), state, state, np.array(lengths)]
    return Case(f"{kind}({hidden}, {options}) of lengths {lengths}", call, inputs)


def reloaded(kind: str) -> Case:
    def call(paddle: Any, x: Any) -> Any:
        layer = recurrent_layer(paddle, kind, x, 7)
        first, _ = layer(x)
        _load_weights(layer, seed=4)
        return first.detach(), layer(x)[0]

    return Case(f"{kind} with new weights", call, [SEQUENCES])


def evaluated_after_training(paddle: Any, x: Any) -> Any:
    layer = recurrent_layer(paddle, "LSTM", x, 6, num_layers=2, dropout=0.5)
    with paddle.no_grad():
        layer(x)
        layer.eval()
        return layer(x)


def descent(optimizer: str, **options: Any) -> Case:
    """A case for an optimizer. Its gradients range from zero to large, so that a misplaced epsilon
    or bias correction changes the result.
    """

    def call(paddle: Any, start: Any, slopes: Any) -> Any:
        weight = paddle.create_parameter(start.shape, start.dtype)
        weight.set_value(start)
        steps = getattr(paddle.optimizer, optimizer)(0.25, parameters=[weight], **options)
        for step in range(5):
            steps.set_lr(0.25 / 2**step)
            (weight * slopes * (2 - step % 4)).sum().backward()
            steps.step()
            steps.clear_grad()
        return weight.detach()

    slopes = np.array([[0, 1e-3, -1e-2], [0.1, -1, 10], [0.5, 2, -3]])
    return Case(f"five steps of {optimizer}({options})", call, [SQUARE, slopes])


VIEWS = [
    Case("write to a reshaped view", written_through(lambda x: x.reshape([9])), [SQUARE]),
    Case("write to a row", written_through(lambda x: x[1]), [SQUARE]),
    Case("write to a column", written_through(lambda x: x[:, 1]), [SQUARE]),
    Case("write to a transposed view", written_through(lambda x: x.transpose([1, 0])), [SQUARE]),
    Case("x.T + x", lambda p, x: x.T + x, [floats(3, 3)]),
    Case("x.T @ x[::-1]", lambda p, x: x.T @ x[::-1], [floats(3, 3)]),
    Case("x.T.reshape", lambda p, x: x.T.reshape([-1]), [floats(2, 3)]),
    Case("x[::2, 1:].sum(0)", lambda p, x: x[::2, 1:].sum(0), [floats(5, 4)]),
]

RECURRENT = [
    ragged("LSTM", [1, 6, 3, 6, 2], 19, direction="bidirect"),
    ragged("GRU", [4, 1, 5], 33),
    ragged("LSTM", [2], 1),
    ragged("SimpleRNN", [3, 6], 17),
    *(reloaded(kind) for kind in ("LSTM", "GRU")),
    Case("LSTM evaluated after training", evaluated_after_training, [SEQUENCES]),
]

STEPS = [
    descent("SGD"),
    descent("Momentum", momentum=0.75, weight_decay=0.125),
    descent("Adam", beta1=0.5, beta2=0.75, epsilon=2**-7),
    descent("AdamW", beta1=0.75, beta2=0.875, epsilon=2**-7, weight_decay=0.5),
]

STATEFUL = [*VIEWS, *RECURRENT, *STEPS]

# Paddle 3.3.1's gradient of this disagrees with finite differences.
STATEFUL_BEYOND_PADDLE = [ragged("GRU", [4, 1, 5], 3, direction="bidirect")]
