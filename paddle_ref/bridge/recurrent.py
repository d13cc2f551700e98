"""The translation of the recurrent kernel.

The *reserve* is what the forward pass keeps for backward. Paddle's ``rnn`` has one too, but its
format depends on the device, and we cannot read it. So our gradient runs Paddle's forward pass
again, from the initial states in our reserve. And we build our own reserve from Paddle's outputs,
because a gradient on another device needs all of it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_ref.bridge.program import Step, gradients, ops, paddle, zeros
from paddle_ref.core.dtype import int32, int64, uint8
from paddle_ref.kernels.rnn.cells import CELLS
from paddle_ref.kernels.rnn.schedule import Schedule
from paddle_ref.kernels.rnn.stack import Spec, _schedules


def _paddles_rnn(
    x: Step, h0: Step, c0: Any, lengths: Any, weights: Sequence[Step], spec: Spec
) -> tuple[Step, Step, Step | None]:
    # Paddle wants the matrices of all sweeps first, and then the biases.
    ordered = [w for i, w in enumerate(weights) if i % 4 < 2]
    ordered += [w for i, w in enumerate(weights) if i % 4 >= 2]
    sizes = weights[0].shape[1], weights[1].shape[1], len(weights) // 4 // spec.directions
    lengths = lengths and ops.cast(lengths, int32)
    tensors = x, [h0, c0] if c0 else [h0], ordered, lengths, paddle.empty([0], uint8)
    is_test = not spec.for_backward
    results = ops.rnn(*tensors, 0.0, spec.directions == 2, *sizes, spec.mode, 0, is_test)
    states = results[2]
    return results[0], states[0], c0 and states[1]


def _schedules_for(x: Step, lengths: Any, spec: Spec) -> Sequence[Schedule]:
    return _schedules(np.broadcast_to(0, x.shape), lengths and lengths.read(), spec)


def _rows(table: Step, positions: np.ndarray) -> Step:
    return ops.gather(table, paddle.to_tensor(positions, int64), 0)


def rnn(x: Step, h0: Any, c0: Any, lengths: Any, *weights: Step, spec: Spec) -> Any:
    shape = len(weights) // 4, x.shape[1], weights[1].shape[1]
    h0 = h0 or zeros(shape, x.dtype)
    c0 = c0 or zeros(shape, x.dtype) if CELLS[spec.mode].has_c else None
    out, h, c = _paddles_rnn(x, h0, c0, lengths, weights, spec)
    if not spec.for_backward:
        return out, h, c, None
    lines, schedules, batch = [], _schedules_for(x, lengths, spec), x.shape[1]
    for first in range(0, shape[0], spec.directions):
        layer = slice(first, first + spec.directions)
        own = weights[4 * layer.start : 4 * layer.stop]
        above = out
        if layer.stop < shape[0]:  # the kernel shows only its last layer's output
            above = _paddles_rnn(x, h0[layer], c0 and c0[layer], lengths, own, spec)[0]
        for direction, schedule in enumerate(schedules):
            positions, index = schedule.times * batch + schedule.sequences, first + direction
            columns = slice(direction * shape[2], (direction + 1) * shape[2])
            xs, hs = (_rows(ops.flatten(t, 0, 1), positions) for t in (x, above[:, :, columns]))
            start = [state and _rows(state[index], schedule.order) for state in (h0, c0)]
            lines.append(_tape(spec.mode, schedule, xs, hs, start, weights[4 * index :][:4]))
        x = above
    return out, h, c, ops.stack(lines, 0)


def _tape(mode: str, schedule: Schedule, xs: Step, hs: Step, start: Any, weights: Any) -> Step:
    """One sweep's part of the reserve: all h, all c, and the gates. The gates are computed again
    from each step's old h.
    """
    h = ops.concat([start[0], hs], 0)
    if CELLS[mode].gates == 1:
        return _joined(h, hs)
    w_ih, w_hh, b_ih, b_hh = weights
    from_x = ops.add(ops.matmul(xs, w_ih, False, True), b_ih)
    from_h = ops.add(ops.matmul(_rows(h, schedule.previous()), w_hh, False, True), b_hh)
    parts = ops.split_with_num(ops.add(from_x, from_h), CELLS[mode].gates, 1)
    if mode == "GRU":
        r, z = ops.sigmoid(parts[0]), ops.sigmoid(parts[1])
        x_n, h_n = (ops.split_with_num(side, 3, 1)[2] for side in (from_x, from_h))
        n = ops.tanh(ops.add(x_n, ops.multiply(r, h_n)))
        return _joined(h, ops.concat([r, z, n, h_n], 1))
    i, f, o = (ops.sigmoid(parts[gate]) for gate in (0, 1, 3))
    g = ops.tanh(parts[2])
    added, blocks = ops.multiply(i, g), {0: start[1]}  # the cell states, by their first position
    for rows, old, new in schedule.steps():
        first = old.start if old.start in blocks else 0
        before = blocks[first][old.start - first : old.stop - first]
        blocks[new.start] = ops.add(ops.multiply(f[rows], before), added[rows])
    return _joined(h, ops.concat(list(blocks.values()), 0), ops.concat([i, f, g, o], 1))


def _joined(*parts: Step) -> Step:
    return ops.concat([ops.reshape(part, [-1]) for part in parts], 0)


def rnn_grad(
    x: Step, lengths: Any, reserve: Step, *tensors: Any, spec: Spec, wanted: Sequence[bool]
) -> Any:
    out_grads, weights = tensors[:3], tensors[3:]
    schedule = _schedules_for(x, lengths, spec)[0]
    _, batch, hidden = shape = len(weights) // 4, x.shape[1], weights[1].shape[1]

    def initial(start: int) -> Step:
        in_order = ops.reshape(reserve[:, start : start + batch * hidden], list(shape))
        positions = paddle.to_tensor(np.argsort(schedule.order), int64)
        return ops.gather(in_order, positions, 1).having(shape, x.dtype)

    def again(x: Step, h0: Step, c0: Any, *weights: Step) -> Any:
        return _paddles_rnn(x, h0, c0, lengths, weights, spec)

    c0 = initial((batch + len(schedule.times)) * hidden) if CELLS[spec.mode].has_c else None
    # Paddle's kernel reads every gradient and writes every one, whether it is wanted or not.
    shapes = (x.shape[0], batch, spec.directions * hidden), shape, shape if c0 else None
    given = [
        size and (grad or zeros(size, x.dtype))
        for grad, size in zip(out_grads, shapes, strict=True)
    ]
    grads = gradients(again, [x, initial(0), c0, *weights], given)
    return tuple(grad if wants else None for grad, wants in zip(grads, wanted, strict=True))
