"""Losses that compare each element of a prediction with the same element of a label."""

from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import float64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.activation import sigmoid
from paddle_ref.kernels.define import Array, gradient, kernel
from paddle_ref.kernels.errors import SATURATING
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import like_first


@kernel(as_is=("label",), shape=like_first, error=[SATURATING])
def bce_loss(x: Array, label: Array) -> Array:
    """As in Paddle, logarithms are clipped at -100, so a confident wrong answer has the
    loss 100.
    """
    if (outside := x[(x < 0) | (x > 1)]).size:
        raise InvalidArgument(
            f"binary_cross_entropy: {outside[0]} is not a probability. "
            "For scores, use binary_cross_entropy_with_logits."
        )
    return (label - 1) * np.maximum(np.log1p(-x), -100) - label * np.maximum(np.log(x), -100)


@gradient(bce_loss)
def bce_loss_grad(x: Array, label: Array, out_grad: Array) -> Array:
    return out_grad * (x - label) / np.maximum(x * (1 - x), 1e-12)


@lowers(bce_loss)
def _with_label(op: str, x: Operand, label: Operand) -> Any:
    checks.require_shape(op, "label", label, x.shape)
    if label.dtype.kind != "float" or float64 in (x.dtype, label.dtype):
        checks.same_dtype(op, [x, label])
    return {}


@kernel(as_is=("label", "pos_weight"), shape=like_first, error=[SATURATING])
def sigmoid_cross_entropy_with_logits(
    x: Array, label: Array, pos_weight: Array | None, *, ignore_index: int
) -> Array:
    """``pos_weight`` multiplies the term ``-log(sigmoid(x))``."""
    surprise = np.logaddexp(0, -x)
    loss = (1 - label) * x + (surprise if pos_weight is None else pos_weight * surprise)
    return np.where(label == ignore_index, 0, loss)


@lowers(sigmoid_cross_entropy_with_logits)
def _with_logits(
    op: str,
    x: Operand,
    label: Operand,
    pos_weight: Operand | None,
    *,
    normalize: Literal[False] = False,
    ignore_index: int = -100,
) -> Any:
    for each in filter(None, (label, pos_weight)):
        _with_label(op, x, each)
    return {"ignore_index": ignore_index}


@gradient(sigmoid_cross_entropy_with_logits)
def sigmoid_cross_entropy_with_logits_grad(
    x: Array, label: Array, pos_weight: Array | None, out_grad: Array, *, ignore_index: int
) -> Array:
    slope = sigmoid(x) - label if pos_weight is None else 1 - label - pos_weight * sigmoid(-x)
    return np.where(label == ignore_index, 0, out_grad * slope)


@kernel(shape=like_first, error=[SATURATING])
def huber_loss(x: Array, label: Array, *, delta: float) -> Array:
    """Half the square of a small error. Beyond ``delta`` it goes on as a straight line."""
    error = np.abs(x - label)
    return np.where(error <= delta, error * error / 2, delta * (error - delta / 2))


@lowers(huber_loss)
def _huber_loss(op: str, x: Operand, label: Operand, *, delta: float) -> Any:
    return _with_label(op, x, label) | {"delta": delta}


@gradient(huber_loss)
def huber_loss_grad(
    x: Array, label: Array, out_grad: Array, *, delta: float
) -> tuple[Array, Array]:
    x_grad = out_grad * np.clip(x - label, -delta, delta)
    return x_grad, -x_grad


@kernel(as_is=("label",), shape=like_first, error=[SATURATING])
def kldiv_loss(x: Array, label: Array, *, log_target: bool) -> Array:
    """``x`` holds logarithms of probabilities. With ``log_target``, ``label`` does too."""
    if log_target:
        return np.exp(label) * (label - x)
    return np.where(label <= 0, 0, label * (np.log(label) - x))


@lowers(kldiv_loss)
def _kldiv_loss(
    op: str, x: Operand, label: Operand, *, reduction: Literal["none"], log_target: bool = False
) -> Any:
    return _with_label(op, x, label) | {"log_target": log_target}


@gradient(kldiv_loss)
def kldiv_loss_grad(x: Array, label: Array, out_grad: Array, *, log_target: bool) -> Array:
    return -out_grad * (np.exp(label) if log_target else np.maximum(label, 0))
