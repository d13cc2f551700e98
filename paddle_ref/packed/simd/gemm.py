"""Whole matrix products: the loops around the micro-kernel, which keep its operands in cache."""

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
from paddle_ref.packed.simd.panels import aligned, copy_row
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load, load_first, prefetch, store_first

# A block with this many rows and this depth stays in cache, and is reused for every panel.
BLOCK_ROWS, BLOCK_DEPTH = 48, 256
MOST_PARTS = 64


def product(a: Array, pack: Array, width: int) -> Array:
    """``a @ pack`` as a new matrix. One of the two axes of ``a`` must be contiguous."""
    if not a.size:
        return np.zeros((len(a), width), np.float32)
    out, most_parts = aligned(len(a), width), min(-(-len(a) // BLOCK_ROWS), MOST_PARTS)
    tiles = aligned(most_parts, TILE_ROWS, PANEL_WIDTH)
    blocks = aligned(most_parts, BLOCK_DEPTH, BLOCK_ROWS)
    team.run_together(_product, a.size * width, 1, most_parts, a, pack, out, tiles, blocks)
    return out


@entry_point
def _product(
    board: Array, me: int, a: Strided, pack: Array, out: Array, tiles: Array, blocks: Array
) -> None:
    parts, (rows, depth) = len(board) - 1, a.shape
    for turn in range(parts):
        part = (me + turn) % parts
        if not team.claim(board, part, 0):
            continue
        first, last = share(-(-rows // BLOCK_ROWS), part, parts)
        for near in range(0, depth, BLOCK_DEPTH):
            for top in range(first * BLOCK_ROWS, last * BLOCK_ROWS, BLOCK_ROWS):
                block = a[top : top + BLOCK_ROWS, near : near + BLOCK_DEPTH]
                if a.strides[1] != a.itemsize:  # each k would touch another page
                    for k in range(block.shape[1]):
                        copy_row(block.T, k, blocks[part], k)
                    block = blocks[part, : block.shape[1], : len(block)].T
                into = out[top : top + BLOCK_ROWS]
                multiply(block, pack, near, range(len(pack)), into, tiles[part], near > 0)
        team.finish(board)
    team.wait_for_all(board, 0)


@inlined
def multiply(
    a: Array, pack: Array, near: int, panels: range, out: Array, tile: Array, adds: bool
) -> None:
    """Compute some panels of ``out = a @ pack[near:]``. With ``adds``, add them to ``out``."""
    for panel in panels:
        left = panel * PANEL_WIDTH
        vectors = -(-min(out.shape[1] - left, PANEL_WIDTH) // LANES)
        tiles = tile_count(len(a), vectors)
        for index in range(tiles):
            start, stop = share(len(a), index, tiles)
            for row in range(start, stop):
                for offset in range(0, PANEL_WIDTH, 16):
                    prefetch(out, row, left + offset)
            multiply_tile(a[start:stop], pack[panel, near : near + a.shape[1]], tile, vectors, 0)
            for row in range(start, stop):
                for offset in range(0, vectors * LANES, LANES):
                    column, sums = left + offset, load(tile, row - start, offset)
                    lanes = out.shape[1] - column
                    if adds:
                        sums = sums + load_first(out, row, column, lanes)
                    store_first(out, row, column, lanes, sums)
