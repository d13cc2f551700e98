"""Packing: copying a matrix into the order in which the micro-kernel reads it.

A pack has the axes (panel, k, column). One panel is contiguous, and is read from start to end.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.schedule import Schedule
from paddle_ref.packed.replay import CACHE_LINE, aligned_in
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import PANEL_VECTORS, PANEL_WIDTH
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import interleave, load, load_first, store

_RIFFLES = LANES.bit_length() - 1

# glibc gives freed memory back to the system until it has seen one large block freed. Without
# this, each training step would fault the pages of its packs and gradients in again.
np.empty(31 * 2**20, np.uint8)


def aligned(*shape: int) -> Array:
    """Uninitialized float32 memory, aligned to a cache line so that no vector spans two lines."""
    return aligned_in(np.empty(4 * math.prod(shape) + CACHE_LINE, np.uint8), shape, np.float32)


def as_operand(array: Array) -> Array:
    """Make an array contiguous and writable, since a loop is compiled for one kind of array."""
    return np.require(array, requirements=["C", "W"])


def locate_rows(x: Array, schedule: Schedule) -> tuple[Array, Array]:
    """Return ``x`` as a matrix, and the position of each of the schedule's rows in it. Neither a
    time-major nor a batch-major ``x`` is copied.
    """
    steps, batch, width = x.shape
    if x.swapaxes(0, 1).flags.c_contiguous:
        return x.swapaxes(0, 1).reshape(-1, width), schedule.sequences * steps + schedule.times
    return np.ascontiguousarray(x).reshape(-1, width), schedule.times * batch + schedule.sequences


@inlined
def copy_row(source: Array, row: int, target: Array, target_row: int) -> None:
    """``target`` must have room for whole vectors."""
    for column in range(0, source.shape[1], LANES):
        store(target, target_row, column, load_first(source, row, column, source.shape[1] - column))


def pack_columns(matrix: Array, rows: Array | None = None) -> Array:
    """For ``a @ matrix[rows]``: each panel is a strip of neighbouring columns."""
    rows = np.arange(len(matrix)) if rows is None else rows
    pack = aligned(-(-matrix.shape[1] // PANEL_WIDTH), len(rows), PANEL_WIDTH)
    _copy_strips(np.ascontiguousarray(matrix), rows, pack)
    return pack


@entry_point
def _copy_strips(matrix: Array, rows: Array, pack: Array) -> None:
    for k in range(len(rows)):
        for panel in range(len(pack)):
            strip = matrix[:, panel * PANEL_WIDTH : (panel + 1) * PANEL_WIDTH]
            copy_row(strip, rows[k], pack[panel], k)


def pack_gates(weight: Array, gates: int) -> Array:
    """For ``rows @ weight.T``: each panel holds all gates of a few hidden units, side by side."""
    hidden, depth = len(weight) // gates, weight.shape[1]
    units = PANEL_VECTORS // gates * LANES
    pack = aligned(-(-hidden // units), depth, gates * units)
    by_gate = np.ascontiguousarray(weight).reshape(gates, hidden, depth)
    _transpose_gates(by_gate, pack, aligned(2, LANES, LANES))
    return pack


@entry_point
def _transpose_gates(weight: Array, pack: Array, squares: Array) -> None:
    gates, hidden, depth = weight.shape
    units = pack.shape[2] // gates
    for panel in range(len(pack)):
        for column in range(0, pack.shape[2], LANES):
            gate, unit = column // units, panel * units + column % units
            for k in range(0, depth, LANES):
                for i in range(LANES):
                    count = depth - k if unit + i < hidden else 0
                    store(squares[0], i, 0, load_first(weight[gate], unit + i, k, count))
                _transpose_square(squares)
                for i in range(min(LANES, depth - k)):
                    store(pack[panel], k + i, column, load(squares[_RIFFLES % 2], i, 0))


@inlined
def _transpose_square(squares: Array) -> None:
    """Transpose a square by interleaving its halves log2(LANES) times, between two buffers."""
    for turn in range(_RIFFLES):
        source, target = squares[turn % 2], squares[1 - turn % 2]
        for i in range(LANES // 2):
            low, high = interleave(load(source, i, 0), load(source, i + LANES // 2, 0))
            store(target, 2 * i, 0, low)
            store(target, 2 * i + 1, 0, high)


@functools.cache
def gate_packer(gates: int) -> Callable[[Array], Array]:
    """The packing function. It must be the same object each time, because it is a cache key."""
    return functools.partial(pack_gates, gates=gates)
