"""The calls that never reach real Paddle. They fall back, where bad input gets our own error."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.bridge.program import Input


class Guard(NamedTuple):
    ops: tuple[str, ...]
    reason: str
    applies: Callable[..., Any]  # it takes the kernel's arguments


def _outside(values: np.ndarray, low: Any, high: Any) -> bool:
    return bool(((values < low) | (values >= high)).any())


def _bad_division(x: Input, y: Input) -> bool:
    """Dividing the lowest integer by -1 traps as dividing by zero does."""
    if y.dtype.kind == "float":
        return False
    lowest = np.iinfo(x.dtype.numpy).min
    return not y.read().all() or bool(((y.read() == -1) & (x.read() == lowest)).any())


def _bad_coordinates(index: Input, shape: Any) -> bool:
    sizes = np.array(shape[: index.shape[-1]], np.int64)
    return _outside(index.read(), -sizes, sizes)


def _bad_label(logits: Input, label: Input, *, soft_label: bool, **attrs: int) -> bool:
    if soft_label:
        return False
    counted = label.read()[label.read() != attrs["ignore_index"]]
    return _outside(counted, 0, logits.shape[attrs["axis"]])


def _bad_lengths(lengths: Input | None, steps: int) -> bool:
    return lengths is not None and _outside(lengths.read(), 0, steps + 1)


_OUT_OF_RANGE = "an index is out of range, which may make real Paddle read or write wild memory"
_TOO_LONG = "a length outside the sequence corrupts real Paddle's heap"

GUARDS = [
    Guard(
        ("floor_divide", "remainder"), "this integer division crashes real Paddle", _bad_division
    ),
    Guard(
        ("elementwise_pow",),
        "a negative power of an integer hangs real Paddle",
        lambda x, y: y.dtype.kind != "float" and (y.read() < 0).any(),
    ),
    Guard(
        ("pow",),
        "a negative power of an integer hangs real Paddle",
        lambda x, *, exponent: x.dtype.kind != "float" and exponent < 0,
    ),
    Guard(("arange",), "a step of zero hangs real Paddle", lambda *, step, **_: step == 0),
    Guard(
        ("rnn",), _TOO_LONG, lambda x, h0, c0, lengths, *_, spec: _bad_lengths(lengths, x.shape[0])
    ),
    Guard(("rnn_grad",), _TOO_LONG, lambda x, lengths, *_, **__: _bad_lengths(lengths, x.shape[0])),
    Guard(
        ("viterbi_decode",),
        _TOO_LONG,
        lambda potentials, _, lengths, **__: _bad_lengths(lengths, potentials.shape[1]),
    ),
    Guard(
        ("rnn", "rnn_grad"),
        "real Paddle hides the masks of the dropout between layers, which backward needs",
        lambda *tensors, spec, **_: spec.dropout and len(tensors) // 4 > spec.directions + 1,
    ),
    Guard(
        ("gather", "index_select"),
        _OUT_OF_RANGE,
        lambda x, index, *, axis: _outside(index.read(), -x.shape[axis], x.shape[axis]),
    ),
    Guard(
        ("gather_nd", "index_put"),
        _OUT_OF_RANGE,
        lambda x, index, *_: _bad_coordinates(index, x.shape),
    ),
    Guard(
        ("embedding",),
        _OUT_OF_RANGE,
        lambda ids, weight, **_: _outside(ids.read(), 0, weight.shape[0]),
    ),
    Guard(("one_hot",), _OUT_OF_RANGE, lambda x, *, classes: _outside(x.read(), 0, classes)),
    Guard(("cross_entropy_with_softmax",), _OUT_OF_RANGE, _bad_label),
    Guard(
        ("sum", "mean", "max", "min", "all", "any", "logsumexp"),
        "real Paddle takes an empty list of axes for all of them",
        lambda x, *, axes, **_: x.ndim and not axes,
    ),
]
