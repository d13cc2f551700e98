"""The forward sweep: the time loop, with each tile's gates finished as soon as it is multiplied."""

from collections.abc import Callable, Sequence

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.cells import CELLS
from paddle_ref.kernels.rnn.schedule import Schedule
from paddle_ref.kernels.rnn.sweep import Tape
from paddle_ref.packed.simd import cells, team
from paddle_ref.packed.simd.cells import add_gates, load_gates, store_gates
from paddle_ref.packed.simd.micro_kernel import TILE_ROWS, multiply_tile, share, tile_count
from paddle_ref.packed.simd.panels import aligned, gate_packer
from paddle_ref.packed.simd.target import LANES, compiled, entry_point, inlined
from paddle_ref.packed.simd.vectors import load_first, store_first, zeros

ROWS_AHEAD = 96  # the input's share of the gates is computed for about this many rows at once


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
    panels, _, width = packed_hh.shape
    # For each panel: the input's share of the coming rows, and below that a tile to work in.
    ahead = min(len(x), max(ROWS_AHEAD, len(schedule.order)))
    scratch = aligned(panels, ahead + TILE_ROWS, width)
    team.run_together(
        time_loop,
        *(len(x) * (w_ih.size + w_hh.size), len(schedule.reads), panels),
        *(cells.MODES[mode], schedule.starts, schedule.reads, np.ascontiguousarray(x)),
        *(packed_ih, packed_hh, np.array([b_ih, b_hh]), scratch, *tape),
    )


@entry_point
def time_loop(
    board: Array,
    me: int,
    mode: int,
    starts: Array,
    reads: Array,
    x: Array,
    packed_ih: Array,
    packed_hh: Array,
    biases: Array,
    scratch: Array,
    h: Array,
    c: Array,
    gates: Array,
) -> None:
    parts, ahead, batch = len(board) - 1, scratch.shape[1] - TILE_ROWS, len(h) - len(x)
    vectors = packed_hh.shape[2] // LANES
    top = bottom = 0  # the rows whose share of the input is in `scratch`
    for step in range(len(reads)):
        row, count = starts[step], starts[step + 1] - starts[step]
        looks_ahead = row + count > bottom
        if looks_ahead:
            top, bottom = row, min(row + ahead // count * count, len(x))
        tiles = tile_count(count, vectors)
        for turn in range(parts):
            part = (me + turn) % parts
            if not team.claim(board, part, step):
                continue
            first, last = share(len(packed_hh), part, parts)
            if looks_ahead:
                project(x[top:bottom], packed_ih[first:last], scratch[first:last])
            tile = scratch[first, ahead:]
            for position in range(first, last):
                # To and fro: the panels that one step used last are still in cache for the next.
                panel = position if step % 2 else first + last - 1 - position
                for index in range(tiles):
                    start, stop = share(count, index, tiles)
                    old = reads[step] + start
                    multiply_tile(h[old : old + stop - start], packed_hh[panel], tile, vectors)
                    from_x = scratch[panel, row - top + start : row - top + stop]
                    rows = (old, batch + row + start, row + start)
                    finish_tile(mode, from_x, tile, biases, panel, rows, h, c, gates)
            team.finish(board)
        team.wait_for_all(board, step)


@inlined
def project(x: Array, pack: Array, out: Array) -> None:
    """The input's share of the gates. It does not wait for the state, so it is one large product."""
    vectors = pack.shape[2] // LANES
    tiles = tile_count(len(x), vectors)
    for panel in range(len(pack)):
        for index in range(tiles):
            start, stop = share(len(x), index, tiles)
            multiply_tile(x[start:stop], pack[panel], out[panel, start:stop], vectors)


@inlined
def finish_tile(
    mode: int,
    from_x: Array,
    from_h: Array,
    biases: Array,
    panel: int,
    rows: tuple[int, int, int],
    h: Array,
    c: Array,
    saved: Array,
) -> None:
    """Turn one tile of both products into new states. ``rows`` are the first old, new and saved."""
    old, new, row = rows
    hidden = h.shape[1]
    gates = 4 if mode == cells.LSTM else 3 if mode == cells.GRU else 1
    units = LANES if gates > 1 else from_h.shape[1]
    for column in range(0, min(units, hidden - panel * units), LANES):
        unit = panel * units + column
        count = hidden - unit
        b_ih = load_gates(biases, 0, unit, hidden, gates, count)
        b_hh = load_gates(biases, 1, unit, hidden, gates, count)
        for i in range(len(from_x)):
            new_h, new_c, activated = cells.step(
                mode,
                add_gates(load_gates(from_x, i, column, LANES, gates, LANES), b_ih),
                add_gates(load_gates(from_h, i, column, LANES, gates, LANES), b_hh),
                load_first(h, old + i, unit, count),
                load_first(c, old + i, unit, count) if mode == cells.LSTM else zeros(),
            )
            store_first(h, new + i, unit, count, new_h)
            if mode == cells.LSTM:
                store_first(c, new + i, unit, count, new_c)
            if len(saved):
                store_gates(saved, row + i, unit, hidden, 4 if gates > 1 else 1, count, activated)
