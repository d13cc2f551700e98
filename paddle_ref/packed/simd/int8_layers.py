"""``rnn`` and ``fc`` with int8 packs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.kernels import int8 as specification
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.fused import Activation
from paddle_ref.packed.simd import forward, team
from paddle_ref.packed.simd.epilogue import Epilogue, as_numbers, finish_tile
from paddle_ref.packed.simd.int8 import (
    DEEPEST,
    gate_packer,
    multiply_words,
    pack_columns,
    quantize_row,
)
from paddle_ref.packed.simd.jit import entry_point
from paddle_ref.packed.simd.micro_kernel import PANEL_WIDTH, TILE_ROWS, share
from paddle_ref.packed.simd.panels import aligned
from paddle_ref.packed.simd.target import LANES

BLOCK_ROWS = 16 * TILE_ROWS

# The time loop is that of float32. Compiled for packs of words, it calls the functions below.
IN_INT8 = forward.Precision(gate_packer, entry_point(forward.time_loop.__wrapped__))  # type: ignore[attr-defined]


@forward.take_row.in_int8
def _take_row(source: Array, row: int, target: Array, target_row: int, pack: Array) -> None:
    quantize_row(source, row, target, target_row)


@forward.take_states.in_int8
def _take_states(states: Array, room: Array, pack: Array) -> Array:
    for row in range(len(states)):
        quantize_row(states, row, room, row)
    return room


@forward.multiply_rows.in_int8
def _multiply_rows(a: Array, tile: Array, vectors: int, ahead: int, pack: Array) -> None:
    multiply_words(a, pack, tile, vectors, ahead)


def fc(
    pack: Callable[..., Any],
    x: Array,
    weight: Array,
    bias: Array | None,
    *,
    leading: int,
    activation: Activation,
) -> Array:
    if not x.size or not weight.size or len(weight) > DEEPEST:
        return specification.fc(x, weight, bias, leading=leading, activation=activation, pack=pack)
    rows = np.ascontiguousarray(x).reshape(math.prod(x.shape[:leading]), len(weight))
    panels, out = pack(weight, pack_columns), aligned(len(rows), weight.shape[1])
    biases = np.empty((0, 0), np.float32) if bias is None else np.ascontiguousarray(bias)[None]
    threads = min(team.size_for(len(rows) * weight.size // 4, team.LEAST_IN_ALL), len(panels))
    blocks = aligned(threads, min(len(rows), BLOCK_ROWS), -(-len(weight) // LANES) * LANES)
    tiles = aligned(threads, TILE_ROWS, PANEL_WIDTH)
    team.run_on(threads, _fc, rows, panels, biases, out, blocks, tiles, as_numbers(activation))
    return out.reshape(*x.shape[:leading], -1)


@entry_point
def _fc(
    board: Array,
    me: int,
    x: Array,
    pack: Array,
    bias: Array,
    out: Array,
    blocks: Array,
    tiles: Array,
    epilogue: Epilogue,
) -> None:
    parts, block, tile = len(board) - 1, blocks[me], tiles[me]
    part = team.next_task(board)
    while part < parts:
        first, last = share(len(pack), part, parts)
        for top in range(0, len(x), BLOCK_ROWS):
            count = min(len(x) - top, BLOCK_ROWS)
            for row in range(count):
                quantize_row(x, top + row, block, row)
            for panel in range(first, last):
                left = panel * PANEL_WIDTH
                lanes = min(out.shape[1] - left, PANEL_WIDTH)
                for start in range(0, count, TILE_ROWS):
                    rows = block[start : min(start + TILE_ROWS, count)]
                    multiply_words(rows, pack[panel], tile, -(-lanes // LANES), 0)
                    target = (top + start, left, len(rows), lanes, out.shape[1])
                    finish_tile(tile, out, target, bias, left, epilogue)
        team.finish(board)
        part = team.next_task(board)
    team.wait_until(board, parts)
