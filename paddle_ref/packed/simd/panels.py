"""Packing: copying a matrix into the order in which the micro-kernel reads it.

A pack has the axes (panel, k, column). One panel is contiguous, and is read from start to end.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd.micro_kernel import PANEL_VECTORS, PANEL_WIDTH
from paddle_ref.packed.simd.target import LANES, entry_point
from paddle_ref.packed.simd.vectors import load_first, store

CACHE_LINE = 64


def aligned(*shape: int) -> Array:
    """Empty float32 memory that starts a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + CACHE_LINE // 4, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // 4
    return memory[start : start + size].reshape(shape)


def pack_columns(matrix: Array) -> Array:
    """For ``rows @ matrix``: each panel is a strip of neighbouring columns."""
    depth, width = matrix.shape
    pack = aligned(-(-width // PANEL_WIDTH), depth, PANEL_WIDTH)
    _copy_strips(np.ascontiguousarray(matrix), pack)
    return pack


@entry_point
def _copy_strips(matrix: Array, pack: Array) -> None:
    depth, width = matrix.shape
    for k in range(depth):
        for column in range(0, width, LANES):
            vector = load_first(matrix, k, column, width - column)
            store(pack[column // PANEL_WIDTH], k, column % PANEL_WIDTH, vector)


def pack_gates(weight: Array, gates: int) -> Array:
    """For ``rows @ weight.T``: each panel holds all the gates of a few hidden units, side by side."""
    hidden, depth = len(weight) // gates, weight.shape[1]
    units = PANEL_VECTORS // gates * LANES
    pack = aligned(-(-hidden // units), depth, gates * units)
    _transpose_gates(np.ascontiguousarray(weight).reshape(gates, hidden, depth), pack)
    return pack


@entry_point
def _transpose_gates(weight: Array, pack: Array) -> None:
    gates, hidden, depth = weight.shape
    units = pack.shape[2] // gates
    for panel in range(len(pack)):
        for first in range(0, depth, 16):  # a cache line of each row, while the panel's are in L1
            for gate in range(gates):
                for offset in range(units):
                    unit, column = panel * units + offset, gate * units + offset
                    for k in range(first, min(first + 16, depth)):
                        pack[panel, k, column] = weight[gate, unit, k] if unit < hidden else 0


@functools.cache
def gate_packer(gates: int) -> Callable[[Array], Array]:
    """A pack is cached under the function that made it, so this must always be the same one."""
    return functools.partial(pack_gates, gates=gates)
