"""A whole matrix product: the loops around the micro-kernel, which keep its operands in cache."""

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.jit import Strided, entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import (
    PANEL_WIDTH,
    TILE_ROWS,
    multiply_tile,
    share,
    tile_count,
)
from paddle_ref.packed.simd.panels import aligned
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load, load_first, store_first

# A block of this many rows and this depth stays in L2 while the panels pass by.
BLOCK_ROWS, BLOCK_DEPTH = 96, 256


@inlined
def multiply(
    a: Array, pack: Array, out: Array, panels: range, tile: Array, accumulate: bool
) -> None:
    """``out = a @ pack``, or ``+=``, in the columns of some panels. ``a`` may have any strides."""
    rows, depth = a.shape
    row_blocks, depth_blocks = -(-rows // BLOCK_ROWS), -(-depth // BLOCK_DEPTH)
    for depth_block in range(depth_blocks):
        near, far = share(depth, depth_block, depth_blocks)
        adds = accumulate or depth_block > 0
        for row_block in range(row_blocks):
            top, bottom = share(rows, row_block, row_blocks)
            for panel in panels:
                left = panel * PANEL_WIDTH
                vectors = -(-min(out.shape[1] - left, PANEL_WIDTH) // LANES)
                tiles = tile_count(bottom - top, vectors)
                for index in range(tiles):
                    start, stop = share(bottom - top, index, tiles)
                    start, stop = top + start, top + stop
                    multiply_tile(a[start:stop, near:far], pack[panel, near:far], tile, vectors)
                    for row in range(start, stop):
                        for offset in range(0, vectors * LANES, LANES):
                            column, product = left + offset, load(tile, row - start, offset)
                            count = out.shape[1] - column
                            if adds:
                                product = product + load_first(out, row, column, count)
                            store_first(out, row, column, count, product)


def product(a: Array, pack: Array, width: int) -> Array:
    """``a @ pack`` as a new matrix, whose rows the threads share between them."""
    if not a.size:
        return np.zeros((len(a), width), np.float32)
    out, most_parts = aligned(len(a), width), min(-(-len(a) // TILE_ROWS), 64)
    tiles = aligned(most_parts, TILE_ROWS, PANEL_WIDTH)
    team.run_together(_product, a.size * width, 1, most_parts, a, pack, out, tiles)
    return out


@entry_point
def _product(board: Array, me: int, a: Strided, pack: Array, out: Array, tiles: Array) -> None:
    parts = len(board) - 1
    for turn in range(parts):
        part = (me + turn) % parts
        if team.claim(board, part, 0):
            top, bottom = share(len(a), part, parts)
            multiply(a[top:bottom], pack, out[top:bottom], range(len(pack)), tiles[part], False)
            team.finish(board)
    team.wait_for_all(board, 0)
