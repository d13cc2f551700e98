"""The forward sweep. Its time loop applies each gate while the gate's product is still in cache."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.cells import CELLS
from paddle_ref.kernels.rnn.schedule import Schedule
from paddle_ref.kernels.rnn.sweep import Tape
from paddle_ref.packed.simd import cells, team
from paddle_ref.packed.simd.cells import GRU, LSTM, add_gates, load_gates, store_gates
from paddle_ref.packed.simd.jit import by_pack, entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import LINE, multiply_tile, share, tile_count
from paddle_ref.packed.simd.panels import aligned, copy_row, gate_packer, locate_rows
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load_first, prefetch, store_first, zeros

MOST_PARTS = 16
ROWS_AHEAD = 128  # the input's share of the gates is computed for about this many rows at once
ROWS_AT_ONCE = 16  # each row is a long dependency chain; this many keep the core busy


class Precision(NamedTuple):
    """How the weights are packed, and the time loop that was compiled for such packs."""

    gate_packer: Callable[[int], Callable[[Array], Array]]
    time_loop: Callable[..., None]


def sweep(
    pack: Callable[..., Array],
    precision: Precision,
    mode: str,
    schedule: Schedule,
    x: Array,
    weights: Sequence[Array],
    tape: Tape,
) -> None:
    w_ih, w_hh, b_ih, b_hh = weights
    packer = precision.gate_packer(CELLS[mode].gates)
    packed_ih, packed_hh = pack(w_ih, packer), pack(w_hh, packer)
    (panels, _, width), batch = packed_hh.shape, len(schedule.order)
    rows = len(schedule.times)
    ahead = min(rows, max(ROWS_AHEAD, batch))
    # For each panel: the state's share of one step's gates, then the input's of the coming rows.
    scratch = aligned(panels, batch + ahead, width)
    inputs = aligned(min(panels, MOST_PARTS), ahead, -(-x.shape[2] // LANES) * LANES)
    states = aligned(len(inputs), batch, -(-w_hh.shape[1] // LANES) * LANES)
    team.run_together(
        precision.time_loop,
        *(rows * (w_ih.size + w_hh.size), len(schedule.reads), len(inputs)),
        *(
            cells.MODES[mode],
            schedule.starts,
            schedule.reads,
            *locate_rows(x, schedule),
            inputs,
            states,
        ),
        *(packed_ih, packed_hh, np.array([b_ih, b_hh]), scratch, tuple(tape)),
    )


@entry_point
def time_loop(
    board: Array,
    me: int,
    mode: int,
    starts: Array,
    reads: Array,
    x: Array,
    x_rows: Array,
    inputs: Array,
    states: Array,
    packed_ih: Array,
    packed_hh: Array,
    biases: Array,
    scratch: Array,
    tape: tuple[Array, Array, Array],
) -> None:
    parts, batch = len(board) - 1, len(tape[0]) - len(x_rows)
    top = bottom = 0  # the rows whose share of the input is in `scratch`
    for step in range(len(reads)):
        row, count = starts[step], starts[step + 1] - starts[step]
        looks_ahead = row + count > bottom
        if looks_ahead:
            top, bottom = row, min(row + (scratch.shape[1] - batch) // count * count, len(x_rows))
        rows = (count, reads[step], batch + row, row, batch + row - top)
        for turn in range(parts):
            part = (me + turn) % parts
            if team.claim(board, part, step):
                first, last = share(len(packed_hh), part, parts)
                if looks_ahead:
                    for i in range(top, bottom):
                        take_row(x, x_rows[i], inputs[part], i - top, packed_ih)
                    for panel in range(first, last):
                        coming = inputs[part, : bottom - top]
                        multiply_panel(coming, packed_ih[panel], scratch[panel, batch:], 1)
                # Alternate the direction: the panels that one step used last are still in cache for
                # the next.
                panels = range(first, last) if step % 2 else range(last - 1, first - 1, -1)
                old = take_states(
                    tape[0][reads[step] : reads[step] + count], states[part, :count], packed_hh
                )
                advance(mode, rows, old, panels, packed_hh, biases, scratch, tape)
                team.finish(board)
        team.wait_for_all(board, step)


IN_FLOAT32 = Precision(gate_packer, time_loop)


@by_pack
def take_row(source: Array, row: int, target: Array, target_row: int, pack: Array) -> None:
    copy_row(source, row, target, target_row)


@by_pack
def take_states(states: Array, room: Array, pack: Array) -> Array:
    return states


@by_pack
def multiply_rows(a: Array, tile: Array, vectors: int, ahead: int, pack: Array) -> None:
    multiply_tile(a, pack, tile, vectors, ahead)


@inlined
def multiply_panel(a: Array, panel: Array, out: Array, direction: int) -> None:
    """``out = a @ panel``. The first tiles prefetch the next panel, which lies in ``direction``."""
    vectors = panel.shape[1] // LANES
    tiles = tile_count(len(a), vectors)
    for index in range(tiles):
        start, stop = share(len(a), index, tiles)
        part = index * len(panel) * LINE
        ahead = direction * panel.size + part if tiles > 1 and part < panel.size else 0
        multiply_rows(a[start:stop], out[start:stop], vectors, ahead, panel)


@inlined
def advance(
    mode: int,
    rows: tuple[int, int, int, int, int],
    states: Array,
    panels: range,
    packed_hh: Array,
    biases: Array,
    scratch: Array,
    tape: tuple[Array, Array, Array],
) -> None:
    """Compute one time step for the hidden units of some panels.

    ``rows`` holds the number of rows, and then the first row in each of: the old states, the new
    states, the saved gates, and the input's share of the gates.
    """
    count, _, _, _, ahead = rows
    at_once = max(ROWS_AT_ONCE // count, 1) * panels.step
    for first in range(panels.start, panels.stop, at_once):
        last = (
            min(first + at_once, panels.stop) if at_once > 0 else max(first + at_once, panels.stop)
        )
        group = range(first, last, panels.step)
        for panel in group:
            for column in range(0, count * scratch.shape[2], LINE):
                prefetch(scratch[panel], ahead, column)
            multiply_panel(states, packed_hh[panel], scratch[panel], panels.step)
        if mode == LSTM:  # with a constant, each copy of the loop keeps only its own cell
            finish_gates(LSTM, 4, rows, group, biases, scratch, tape)
        elif mode == GRU:
            finish_gates(GRU, 3, rows, group, biases, scratch, tape)
        else:
            finish_gates(mode, 1, rows, group, biases, scratch, tape)


@inlined
def finish_gates(
    mode: int,
    gates: int,
    rows: tuple[int, int, int, int, int],
    panels: range,
    biases: Array,
    scratch: Array,
    tape: tuple[Array, Array, Array],
) -> None:
    """Turn both shares of the gates into new states, one vector of hidden units at a time."""
    (count, old, new, row, ahead), (h, c, saved) = rows, tape
    hidden, units = h.shape[1], LANES if gates > 1 else scratch.shape[2]
    for panel in panels:
        shares = scratch[panel]
        for unit in range(panel * units, min((panel + 1) * units, hidden), LANES):
            column, lanes = unit - panel * units, hidden - unit
            b_ih = load_gates(biases, 0, unit, hidden, gates, lanes)
            b_hh = load_gates(biases, 1, unit, hidden, gates, lanes)
            for i in range(count):
                new_h, new_c, activated = cells.step(
                    mode,
                    add_gates(load_gates(shares, ahead + i, column, LANES, gates, LANES), b_ih),
                    add_gates(load_gates(shares, i, column, LANES, gates, LANES), b_hh),
                    load_first(h, old + i, unit, lanes),
                    load_first(c, old + i, unit, lanes) if gates == 4 else zeros(),
                )
                store_first(h, new + i, unit, lanes, new_h)
                if gates == 4:
                    store_first(c, new + i, unit, lanes, new_c)
                if len(saved):
                    store_gates(
                        saved, row + i, unit, hidden, 4 if gates > 1 else 1, lanes, activated
                    )
