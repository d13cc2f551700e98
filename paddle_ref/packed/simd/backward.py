"""The backward sweep: the time loop in reverse, then one large product for each gradient."""

from collections.abc import Callable, Sequence

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.schedule import Schedule
from paddle_ref.kernels.rnn.sweep import Tape
from paddle_ref.packed.simd import cells, gemm, team
from paddle_ref.packed.simd.cells import add_gates, load_gates, store_gates
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import PANEL_WIDTH, TILE_ROWS, share
from paddle_ref.packed.simd.panels import aligned, locate_rows, pack_columns
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load_first, store_first, zeros

STEP_DEPTH = 1024  # this depth of a panel fits in the L2 cache, where all rows of a step reuse it


def sweep(
    pack: Callable[..., Array],
    mode: str,
    schedule: Schedule,
    x: Array,
    weights: Sequence[Array],
    tape: Tape,
    h_grad: Array,
    c_grad: Array,
    wants_x_grad: bool,
) -> tuple[Array | None, list[Array]]:
    w_ih, w_hh, _, _ = weights
    packed_hh, width = pack(w_hh, pack_columns), len(w_hh)
    # Only a GRU needs separate gradients for the input's and the state's part of the gates. Each
    # row has an odd number of cache lines, so that a column's elements are in different cache sets.
    grads = aligned(1 + (mode == "GRU"), len(schedule.times), (-(-width // 16) | 1) * 16)
    bias_grads = np.zeros((len(grads), width), np.float32)
    team.run_together(
        time_loop,
        *(len(schedule.times) * w_hh.size, len(schedule.reads), len(packed_hh)),
        *(cells.MODES[mode], schedule.starts, schedule.reads, packed_hh, *tape, h_grad, c_grad),
        *(grads, bias_grads, aligned(len(packed_hh), TILE_ROWS, PANEL_WIDTH)),
    )
    from_x_grad, from_h_grad = grads[0, :, :width], grads[-1, :, :width]
    x_width, hidden = w_ih.shape[1], w_hh.shape[1]
    w_ih_grad = gemm.product(from_x_grad.T, pack_columns(*locate_rows(x, schedule)), x_width)
    w_hh_grad = gemm.product(from_h_grad.T, pack_columns(tape.h, schedule.previous()), hidden)
    x_grad = gemm.product(from_x_grad, pack(w_ih, pack_columns), x_width) if wants_x_grad else None
    return x_grad, [w_ih_grad, w_hh_grad, bias_grads[0].copy(), bias_grads[-1].copy()]


@entry_point
def time_loop(
    board: Array,
    me: int,
    mode: int,
    starts: Array,
    reads: Array,
    packed_hh: Array,
    h: Array,
    c: Array,
    gates: Array,
    h_grad: Array,
    c_grad: Array,
    grads: Array,
    bias_grads: Array,
    tiles: Array,
) -> None:
    """Each thread takes some hidden units, and computes only their columns of the product."""
    parts, steps, batch = len(board) - 1, len(reads), len(h) - len(gates)
    for phase in range(steps + 1):
        later, step = steps - phase, steps - phase - 1
        for turn in range(parts):
            part = (me + turn) % parts
            if not team.claim(board, part, phase):
                continue
            first, last = share(len(packed_hh), part, parts)
            if later < steps:
                from_h_grad = grads[-1, starts[later] : starts[later + 1], : packed_hh.shape[1]]
                into = h_grad[reads[later] : reads[later] + len(from_h_grad)]
                panels = range(first, last) if phase % 2 else range(last - 1, first - 1, -1)
                for near in range(0, from_h_grad.shape[1], STEP_DEPTH):
                    block = from_h_grad[:, near : near + STEP_DEPTH]
                    gemm.multiply(block, packed_hh, near, panels, into, tiles[part], True)
            if step >= 0:
                units = range(first * PANEL_WIDTH, min(last * PANEL_WIDTH, h.shape[1]), LANES)
                for row in range(starts[step], starts[step + 1]):
                    rows = (reads[step] + row - starts[step], batch + row, row)
                    row_grad(mode, rows, units, h, c, gates, h_grad, c_grad, grads, bias_grads)
            team.finish(board)
        team.wait_for_all(board, phase)


@inlined
def row_grad(
    mode: int,
    rows: tuple[int, int, int],
    units: range,
    h: Array,
    c: Array,
    saved: Array,
    h_grad: Array,
    c_grad: Array,
    grads: Array,
    bias_grads: Array,
) -> None:
    """From the gradient of a row's new state, compute the gradients of its gates and old state."""
    old, new, row = rows
    hidden, has_c = h.shape[1], mode == cells.LSTM
    gates = 4 if mode == cells.LSTM else 3 if mode == cells.GRU else 1
    for unit in units:
        count = hidden - unit
        from_x_grad, from_h_grad, direct, old_c_grad = cells.step_grad(
            mode,
            load_gates(saved, row, unit, hidden, 4 if gates > 1 else 1, count),
            load_first(h, old, unit, count),
            load_first(c, old, unit, count) if has_c else zeros(),
            load_first(h_grad, new, unit, count),
            load_first(c_grad, new, unit, count) if has_c else zeros(),
        )
        if has_c:
            store_first(c_grad, old, unit, count, old_c_grad)
        if mode == cells.GRU:
            store_first(h_grad, old, unit, count, load_first(h_grad, old, unit, count) + direct)
        for side in range(len(grads)):
            grad = from_h_grad if side else from_x_grad
            store_gates(grads[side], row, unit, hidden, gates, count, grad)
            total = add_gates(load_gates(bias_grads, side, unit, hidden, gates, count), grad)
            store_gates(bias_grads, side, unit, hidden, gates, count, total)
