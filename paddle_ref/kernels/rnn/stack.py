"""Layers and directions: what every library shares around its sweeps."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.indexing import first_outside
from paddle_ref.kernels.rnn.cells import CELLS
from paddle_ref.kernels.rnn.schedule import Schedule, one_at_a_time, sequence_to_batch
from paddle_ref.kernels.rnn.sweep import Tape


class Spec(NamedTuple):
    """The attributes of ``rnn``. Sizes and the number of layers follow from the weights."""

    mode: str
    directions: int = 1
    use_batch: bool = True
    for_backward: bool = False
    dropout: float = 0.0
    seed: int = 0


def forward(
    sweep: Callable[..., None],
    x: Array,
    h0: Any,
    c0: Any,
    lengths: Any,
    *weights: Array,
    spec: Spec,
    allocate: Callable[..., Array] | None = None,
) -> tuple[Any, ...]:
    """A library may ``allocate`` the tapes itself, to align them."""
    allocate = allocate or (lambda *shape: np.empty(shape, x.dtype))
    schedules = _schedules(x, lengths, spec)
    reserve, tapes = _tapes(weights, schedules[0], spec, allocate)
    batch, hidden = x.shape[1], weights[1].shape[1]
    h = np.empty((len(tapes), batch, hidden), x.dtype)
    c = np.empty((len(tapes), batch, tapes[0].c.shape[1]), x.dtype)
    for layer in range(len(tapes) // spec.directions):
        x = _drop(x, layer, spec)
        for index, schedule in enumerate(schedules, layer * spec.directions):
            tape = tapes[index]
            tape.h[:batch] = 0 if h0 is None else h0[index, schedule.order]
            tape.c[:batch] = 0 if c0 is None else c0[index, schedule.order]
            sweep(spec.mode, schedule, x, weights[4 * index : 4 * index + 4], tape)
            h[index], c[index] = tape.h.take(schedule.finals, 0), tape.c.take(schedule.finals, 0)
        x = _layer_output(layer, tapes, schedules, len(x))
    return x, h, c if CELLS[spec.mode].has_c else None, reserve


def backward(
    sweep: Callable[..., tuple[Any, list[Array]]], *tensors: Any, spec: Spec, wanted: Sequence[bool]
) -> tuple[Any, ...]:
    x, lengths, reserve, out_grad, h_grad, c_grad, *weights = tensors
    schedules = _schedules(x, lengths, spec)
    _, tapes = _tapes(weights, schedules[0], spec, lambda *shape: reserve)
    batch, hidden = x.shape[1], weights[1].shape[1]
    h0_grad = np.empty((len(tapes), batch, hidden), x.dtype)
    c0_grad = np.empty((len(tapes), batch, tapes[0].c.shape[1]), x.dtype)
    weight_grads: list[Any] = [None] * len(weights)
    for layer in reversed(range(len(tapes) // spec.directions)):
        below = _layer_output(layer - 1, tapes, schedules, len(x)) if layer else x
        below = _drop(below, layer, spec)
        wants_below = layer > 0 or wanted[0]
        below_grad = np.zeros(below.shape if wants_below else 0, x.dtype)
        for direction, schedule in enumerate(schedules):
            index = layer * spec.directions + direction
            tape, own = tapes[index], slice(4 * index, 4 * index + 4)
            hs_grad, cs_grad = np.zeros(tape.h.shape, x.dtype), np.zeros(tape.c.shape, x.dtype)
            if out_grad is not None:
                hs_grad[batch:] = schedule.rows_of(out_grad[..., _columns(direction, hidden)])
            hs_grad[schedule.finals] += 0 if h_grad is None else h_grad[index]
            cs_grad[schedule.finals] += 0 if c_grad is None else c_grad[index]
            rows_grad, weight_grads[own] = sweep(
                spec.mode, schedule, below, weights[own], tape, hs_grad, cs_grad, wants_below
            )
            h0_grad[index, schedule.order] = hs_grad[:batch]
            c0_grad[index, schedule.order] = cs_grad[:batch]
            if wants_below:
                below_grad[schedule.times, schedule.sequences] += rows_grad
        out_grad = _drop(below_grad, layer, spec)
    grads = (out_grad, h0_grad, c0_grad, *weight_grads)
    return tuple(grad if is_wanted else None for grad, is_wanted in zip(grads, wanted, strict=True))


def _schedules(x: Array, lengths: Array | None, spec: Spec) -> Sequence[Schedule]:
    """One schedule for each direction."""
    steps, batch, _ = x.shape
    if lengths is None:
        return _full_schedules(steps, batch, spec.use_batch)[: spec.directions]
    if (bad := first_outside(lengths, 0, steps + 1)) is not None:
        raise InvalidArgument(f"rnn: sequence_length {bad} is not between 0 and {steps} steps.")
    lengths = lengths.astype(np.int64)
    schedule = sequence_to_batch(lengths) if spec.use_batch else one_at_a_time(lengths)
    return [schedule, schedule.reversed(lengths)] if spec.directions == 2 else [schedule]


@functools.lru_cache(maxsize=4)
def _full_schedules(steps: int, batch: int, use_batch: bool) -> Sequence[Schedule]:
    """Without padding only the shape counts, and that seldom changes from call to call."""
    lengths = np.full(batch, steps)
    schedule = sequence_to_batch(lengths) if use_batch else one_at_a_time(lengths)
    return schedule._replace(is_in_order=use_batch), schedule.reversed(lengths)


def _tapes(
    weights: Sequence[Array], schedule: Schedule, spec: Spec, allocate: Callable[..., Array]
) -> tuple[Array | None, list[Tape]]:
    """The reserve has one line for each sweep: its h, its c and its gates, in every library."""
    cell, hidden, rows = CELLS[spec.mode], weights[1].shape[1], len(schedule.times)
    states, sweeps = len(schedule.order) + rows, len(weights) // 4
    h_shape, c_shape = (states, hidden), (states, hidden * cell.has_c)
    if not spec.for_backward:
        shapes = (h_shape, c_shape, (0, 0))
        return None, [Tape(*(allocate(*shape) for shape in shapes)) for _ in range(sweeps)]
    h_end, c_end = states * hidden, states * hidden * (1 + cell.has_c)
    reserve = allocate(sweeps, c_end + rows * cell.saved * hidden)
    return reserve, [
        Tape(
            line[:h_end].reshape(h_shape),
            line[h_end:c_end].reshape(c_shape),
            line[c_end:].reshape(rows, cell.saved * hidden),
        )
        for line in reserve
    ]


def _columns(direction: int, hidden: int) -> slice:
    return slice(direction * hidden, (direction + 1) * hidden)


def _layer_output(
    layer: int, tapes: list[Tape], schedules: Sequence[Schedule], steps: int
) -> Array:
    """Put the rows back in time order, the directions side by side. Padding is zero."""
    batch, hidden = len(schedules[0].order), tapes[0].h.shape[1]
    if len(schedules) == 1 and schedules[0].is_in_order:
        out = tapes[layer].h[batch:].reshape(steps, batch, hidden)
        return out.copy() if len(tapes[layer].gates) else out  # backward keeps its own
    out = np.zeros((steps, batch, len(schedules) * hidden), tapes[0].h.dtype)
    for direction, schedule in enumerate(schedules):
        tape = tapes[layer * len(schedules) + direction]
        out[schedule.times, schedule.sequences, _columns(direction, hidden)] = tape.h[batch:]
    return out


def _drop(x: Array, layer: int, spec: Spec) -> Array:
    """Dropout before every layer but the first. The seed gives backward the same mask."""
    if layer == 0 or spec.dropout == 0:
        return x
    kept = np.random.default_rng([spec.seed, layer]).random(x.shape, np.float32) >= spec.dropout
    return x * kept / (1 - spec.dropout if spec.dropout < 1 else 1)
