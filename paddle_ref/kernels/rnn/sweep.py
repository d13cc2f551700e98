"""One layer, in one direction, over the steps of a schedule."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.cells import CELLS
from paddle_ref.kernels.rnn.schedule import Schedule

# Given a weight and whether to transpose it, a function that multiplies rows by it.
Multiplier = Callable[[Array, bool], Callable[[Array], Array]]

# The input's share of the gates does not depend on the state, so it is computed ahead, for about
# this many rows at once: enough for an efficient product, without holding every step's gates.
ROWS_AHEAD = 256


class Tape(NamedTuple):
    """What a sweep writes, and its gradient reads. ``gates`` has no rows in inference."""

    h: Array
    c: Array
    gates: Array


def plain_multiplier(weight: Array, transposed: bool) -> Callable[[Array], Array]:
    matrix = weight.T if transposed else weight
    return lambda rows: rows @ matrix


def forward(
    mode: str,
    schedule: Schedule,
    x: Array,
    weights: Sequence[Array],
    tape: Tape,
    multiplier: Multiplier = plain_multiplier,
) -> None:
    """Fill ``tape``, which holds the initial states. Every step uses the same two weights."""
    w_ih, w_hh, b_ih, b_hh = weights
    times_w_ih, times_w_hh = multiplier(w_ih, True), multiplier(w_hh, True)
    x = schedule.rows_of(x)
    ahead = x[:0]
    for rows, old, new in schedule.steps():
        count = rows.stop - rows.start
        if len(ahead) < count:
            ahead = times_w_ih(x[rows.start : rows.start + max(count, ROWS_AHEAD)]) + b_ih
        from_x, ahead = ahead[:count], ahead[count:]
        from_h = times_w_hh(tape.h[old]) + b_hh
        tape.h[new], tape.c[new], gates = CELLS[mode].step(from_x, from_h, tape.h[old], tape.c[old])
        if len(tape.gates):
            tape.gates[rows] = gates


def backward(
    mode: str,
    schedule: Schedule,
    x: Array,
    weights: Sequence[Array],
    tape: Tape,
    h_grad: Array,
    c_grad: Array,
    wants_x_grad: bool,
    multiplier: Multiplier = plain_multiplier,
) -> tuple[Array | None, list[Array]]:
    """Carry the states' gradients back to the initial states; return those of x and the weights."""
    w_ih, w_hh, _, _ = weights
    x, times_w_hh = schedule.rows_of(x), multiplier(w_hh, False)
    from_x_grad, from_h_grad = np.empty((2, len(x), len(w_ih)), x.dtype)
    for rows, old, new in reversed(list(schedule.steps())):
        from_x_grad[rows], from_h_grad[rows], direct, c_grad[old] = CELLS[mode].step_grad(
            tape.gates[rows], tape.h[old], tape.c[old], h_grad[new], c_grad[new]
        )
        h_grad[old] += direct + times_w_hh(from_h_grad[rows])

    # The weights' gradients do not feed the recurrence, so each is one product over all rows.
    w_ih_grad, w_hh_grad = from_x_grad.T @ x, from_h_grad.T @ tape.h[schedule.previous()]
    x_grad = multiplier(w_ih, False)(from_x_grad) if wants_x_grad else None
    return x_grad, [w_ih_grad, w_hh_grad, from_x_grad.sum(axis=0), from_h_grad.sum(axis=0)]
