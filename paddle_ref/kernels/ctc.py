"""Connectionist temporal classification: a loss for labels that are not aligned with the steps.

A path gives a class to each step. Merging its repeats and dropping its blanks gives a label. The
loss is minus the logarithm of the total probability of the paths that give the right label.

The states of a label are its classes with a blank before, between and after them. At each step a
path stays in its state, moves to the next one, or jumps over a blank between different classes.
"""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.kernels.activation import log_softmax
from paddle_ref.kernels.define import Array, gradient, kernel
from paddle_ref.kernels.errors import SATURATING, SUMS
from paddle_ref.kernels.indexing import first_outside
from paddle_ref.kernels.lowering import Operand, lowers


@kernel(
    as_is=("label", "logits_length", "labels_length"),
    shape=lambda logits, *_, **__: (logits.shape[1], 1),
    error=[SUMS, SATURATING],
)
def warpctc(
    logits: Array,
    label: Array,
    logits_length: Array,
    labels_length: Array,
    *,
    blank: int,
    norm_by_times: bool,
) -> Array:
    """``logits`` is [steps, batch, classes]. As in Paddle, a label that no path gives costs 0."""
    paths = _Paths(logits, label, logits_length, labels_length, blank)
    total = paths.total(paths.forward())
    return np.where(np.isneginf(total), 0, -total).astype(logits.dtype)[:, None]


@gradient(warpctc, first_order_only=True)
def warpctc_grad(
    logits: Array,
    label: Array,
    logits_length: Array,
    labels_length: Array,
    out_grad: Array,
    *,
    blank: int,
    norm_by_times: bool,
) -> Array:
    """The softmax, minus the share of the right paths that go through each class at each step."""
    paths = _Paths(logits, label, logits_length, labels_length, blank)
    forward = paths.forward()
    total = paths.total(forward)[:, None]
    through_state = np.exp(forward[1:] + paths.backward() - total)
    grad = np.exp(paths.log_p)
    steps, samples, _ = np.indices(through_state.shape, sparse=True)
    np.subtract.at(grad, (steps, samples, paths.states), through_state)
    grad *= out_grad / (np.maximum(logits_length, 1)[:, None] if norm_by_times else 1)
    counts = (steps < logits_length[:, None]) & ~np.isneginf(total)
    return np.where(counts, grad, 0).astype(logits.dtype)


class _Paths:
    """Sums over paths, as logarithms, with the axes (step, sample, state)."""

    def __init__(self, logits: Array, label: Array, steps: Array, lengths: Array, blank: int):
        is_used = np.arange(label.shape[1]) < lengths[:, None]
        _check("an input length", steps, len(logits) + 1)
        _check("a label length", lengths, label.shape[1] + 1)
        _check("a label", label[is_used], logits.shape[2])
        self.steps, self.samples = steps, np.arange(len(label))
        self.states = np.full((len(label), 2 * label.shape[1] + 1), blank)
        self.states[:, 1::2] = np.where(is_used, label, blank)
        self.log_p = log_softmax(logits.astype(np.float64), axis=2)
        self.emitted = self.log_p[:, self.samples[:, None], self.states]
        may_jump_to = (self.states != blank) & (self.states != np.roll(self.states, 2, 1))
        self.jump = np.where(may_jump_to, 0, -np.inf)
        to_last = 2 * lengths[:, None] - np.arange(self.states.shape[1])
        self.ending = np.where((to_last == 0) | (to_last == 1), 0, -np.inf)

    def forward(self) -> Array:
        """The paths that have come to each state after 0, 1, 2 and more steps."""
        sums = np.full((len(self.emitted) + 1, *self.states.shape), -np.inf)
        sums[0, :, 0] = 0
        for step, emitted in enumerate(self.emitted):
            ways = sums[step], _shifted(sums[step], 1), _shifted(sums[step], 2) + self.jump
            sums[step + 1] = np.logaddexp.reduce(ways) + emitted
        return sums

    def backward(self) -> Array:
        """The ways to go on from each state at each step to the end of the label."""
        sums, later = np.empty(self.emitted.shape), np.full(self.states.shape, -np.inf)
        for step in reversed(range(len(sums))):
            ways = np.logaddexp.reduce(
                [later, _shifted(later, -1), _shifted(later + self.jump, -2)]
            )
            sums[step] = np.where(self.steps[:, None] == step + 1, self.ending, ways)
            later = sums[step] + self.emitted[step]
        return sums

    def total(self, forward: Array) -> Array:
        return np.logaddexp.reduce(forward[self.steps, self.samples] + self.ending, axis=1)


def _shifted(sums: Array, by: int) -> Array:
    wide = np.pad(sums, ((0, 0), (2, 2)), constant_values=-np.inf)
    return wide[:, 2 - by : 2 - by + sums.shape[1]]


def _check(what: str, values: Array, limit: int) -> None:
    if (bad := first_outside(values, 0, limit)) is not None:
        raise OutOfRange(f"ctc_loss: {what} is {bad}, but it must be from 0 to {limit - 1}.")


@lowers(warpctc)
def _warpctc(
    op: str,
    logits: Operand,
    label: Operand,
    logits_length: Operand,
    labels_length: Operand,
    *,
    blank: int = 0,
    norm_by_times: bool = False,
) -> Any:
    op = "ctc_loss"
    _, batch, classes = checks.require_rank(op, "log_probs", logits, ["steps", "batch", "classes"])
    _, longest = checks.require_rank(op, "labels", label, ["batch", "length"])
    for name, each, shape in (
        ("labels", label, (batch, longest)),
        ("input_lengths", logits_length, (batch,)),
        ("label_lengths", labels_length, (batch,)),
    ):
        checks.require_integers(op, name, each)
        checks.require_shape(op, name, each, shape)
    if not 0 <= blank < classes:
        raise InvalidArgument(f"{op}: blank, {blank}, is outside the {classes} classes.")
    return {"blank": blank, "norm_by_times": norm_by_times}
