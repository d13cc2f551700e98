"""The forward sweep: the time loop, with the gates finished while their product is in cache."""

from collections.abc import Callable, Sequence

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.cells import CELLS
from paddle_ref.kernels.rnn.schedule import Schedule
from paddle_ref.kernels.rnn.sweep import Tape
from paddle_ref.packed.simd import cells, team
from paddle_ref.packed.simd.cells import GRU, LSTM, add_gates, load_gates, store_gates
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import multiply_tile, share, tile_count
from paddle_ref.packed.simd.panels import CACHE_LINE, aligned, copy_row, gate_packer, locate_rows
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load_first, prefetch, store_first, zeros

MOST_PARTS = 16
ROWS_AHEAD = 128  # the input's share of the gates is computed for about this many rows at once
ROWS_AT_ONCE = 16  # one row's gates are a long chain of steps; so many chains keep the core busy


def sweep(
    pack: Callable[..., Array],
    mode: str,
    schedule: Schedule,
    x: Array,
    weights: Sequence[Array],
    tape: Tape,
) -> None:
    w_ih, w_hh, b_ih, b_hh = weights
    packer = gate_packer(CELLS[mode].gates)
    packed_ih, packed_hh = pack(w_ih, packer), pack(w_hh, packer)
    (panels, _, width), batch = packed_hh.shape, len(schedule.order)
    rows = len(schedule.times)
    ahead = min(rows, max(ROWS_AHEAD, batch))
    # For each panel: the state's share of one step's gates, then the input's of the coming rows.
    scratch = aligned(panels, batch + ahead, width)
    inputs = aligned(min(panels, MOST_PARTS), ahead, -(-x.shape[2] // LANES) * LANES)
    team.run_together(
        time_loop,
        *(rows * (w_ih.size + w_hh.size), len(schedule.reads), len(inputs)),
        *(cells.MODES[mode], schedule.starts, schedule.reads, *locate_rows(x, schedule), inputs),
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
                        copy_row(x, x_rows[i], inputs[part], i - top)
                    for panel in range(first, last):
                        coming = inputs[part, : bottom - top]
                        multiply_panel(coming, packed_ih[panel], scratch[panel, batch:])
                # To and fro: the panels that one step used last are in cache for the next.
                panels = range(first, last) if step % 2 else range(last - 1, first - 1, -1)
                advance(mode, rows, panels, packed_hh, biases, scratch, tape)
                team.finish(board)
        team.wait_for_all(board, step)


@inlined
def multiply_panel(a: Array, panel: Array, out: Array) -> None:
    vectors = panel.shape[1] // LANES
    tiles = tile_count(len(a), vectors)
    for index in range(tiles):
        start, stop = share(len(a), index, tiles)
        multiply_tile(a[start:stop], panel, out[start:stop], vectors)


@inlined
def advance(
    mode: int,
    rows: tuple[int, int, int, int, int],
    panels: range,
    packed_hh: Array,
    biases: Array,
    scratch: Array,
    tape: tuple[Array, Array, Array],
) -> None:
    """One step of some panels' units. After its count, ``rows`` says where the step's rows begin:
    in the old states, the new states, the saved gates, and the input's share."""
    count, old, _, _, ahead = rows
    at_once = max(ROWS_AT_ONCE // count, 1) * panels.step
    for first in range(panels.start, panels.stop, at_once):
        last = (
            min(first + at_once, panels.stop) if at_once > 0 else max(first + at_once, panels.stop)
        )
        group = range(first, last, panels.step)
        for panel in group:
            for column in range(0, count * scratch.shape[2], CACHE_LINE // 4):
                prefetch(scratch[panel], ahead, column)
            multiply_panel(tape[0][old : old + count], packed_hh[panel], scratch[panel])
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
