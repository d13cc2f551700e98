"""Products in int8, as ``kernels/int8.py`` specifies them, by the same micro-kernel as in float32.

One lane of a vector is a 32-bit word. A word holds ``GROUP`` whole numbers that follow each other
along the depth, and one instruction multiplies two such words and adds the products to a sum.
"""

import functools
from collections.abc import Callable

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.int8 import LARGEST, TINY, quantize
from paddle_ref.packed.simd.jit import Words, inlined, linked
from paddle_ref.packed.simd.micro_kernel import PANEL_VECTORS, PANEL_WIDTH, fill_tile
from paddle_ref.packed.simd.panels import aligned
from paddle_ref.packed.simd.target import GROUP, LANES, UNSIGNED_SHIFT
from paddle_ref.packed.simd.vectors import broadcast, load, load_first, store, zeros
from paddle_ref.packed.simd.words import (
    as_floats,
    difference_as_floats,
    larger_size,
    largest_lane,
    store_rounded,
)

DEEPEST = 2**31 // LARGEST**2  # a longer sum could overflow its 32 bits


def pack_words(columns: Array) -> Array:
    """Quantize and pack ``columns``, which has the axes (panel, column, depth). Each panel ends
    with two extra rows.

    The first holds what ``UNSIGNED_SHIFT`` adds to each column's sums, and the second its scale.
    """
    panels, width, depth = columns.shape
    pack = aligned(panels, -(-depth // LANES) * LANES // GROUP + 2, width).view(np.int32)
    for panel, floats in zip(pack, columns, strict=True):
        numbers, scales = quantize(floats)
        lanes = np.zeros((width, (len(panel) - 2) * GROUP), np.int8 if GROUP == 4 else np.int16)
        lanes[:, :depth] = numbers
        panel[:-2] = lanes.view(np.int32).T
        panel[-2] = UNSIGNED_SHIFT * numbers.sum(axis=1, dtype=np.int32)
        panel[-1] = scales[:, 0].view(np.int32)
    return pack


def pack_columns(matrix: Array) -> Array:
    columns = np.pad(matrix.T, [(0, -matrix.shape[1] % PANEL_WIDTH), (0, 0)])
    return pack_words(columns.reshape(-1, PANEL_WIDTH, len(matrix)))


def pack_gates(weight: Array, gates: int) -> Array:
    """As in float32, each panel holds all gates of a few hidden units, side by side."""
    units, depth = PANEL_VECTORS // gates * LANES, weight.shape[1]
    by_gate = weight.reshape(gates, -1, depth)
    by_gate = np.pad(by_gate, [(0, 0), (0, -by_gate.shape[1] % units), (0, 0)])
    by_panel = by_gate.reshape(gates, -1, units, depth).swapaxes(0, 1)
    return pack_words(by_panel.reshape(-1, gates * units, depth))


@functools.cache
def gate_packer(gates: int) -> Callable[[Array], Array]:
    return functools.partial(pack_gates, gates=gates)


@inlined
def quantize_row(source: Array, row: int, target: Array, target_row: int) -> None:
    """Quantize a row, and write its words followed by its scale. A row of ``target`` is as long as
    the float32 row.
    """
    depth, sizes = source.shape[1], zeros() + TINY
    for column in range(0, depth, LANES):
        sizes = larger_size(sizes, load_first(source, row, column, depth - column))
    largest = largest_lane(sizes)
    factor = np.float32(LARGEST) / largest
    for column in range(0, depth, LANES):
        floats = load_first(source, row, column, depth - column)
        store_rounded(target, target_row, column // GROUP, floats * factor)
    target[target_row, -(-depth // LANES) * LANES // GROUP] = largest / np.float32(LARGEST)


@linked
def multiply_words(a: Array, panel: Words, tile: Array, vectors: int, ahead: int) -> None:
    """``multiply_tile`` for quantized rows and an int8 panel. The results are float32."""
    depth = len(panel) - 2
    fill_tile(a, panel[:depth], tile, vectors, ahead)
    for column in range(0, vectors * LANES, LANES):
        shifts, scales = load(panel, depth, column), as_floats(load(panel, depth + 1, column))
        for row in range(len(a)):
            sums = difference_as_floats(load(tile, row, column), shifts)
            store(tile, row, column, sums * scales * broadcast(a, row, depth))
