"""The innermost loop: a few rows times one panel, with all the sums held in registers."""

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd.jit import Strided, inlined, linked
from paddle_ref.packed.simd.target import LANES, REGISTERS
from paddle_ref.packed.simd.vectors import (
    Four,
    Vector,
    broadcast,
    load,
    multiply_add,
    prefetch,
    store,
    zeros,
)

TILE_ROWS, PANEL_VECTORS = 6, 4
PANEL_WIDTH = PANEL_VECTORS * LANES
LINE = 16  # the floats in a cache line
ROWS_EARLY = 8  # a row that is prefetched this early arrives in time

Six = tuple[int, int, int, int, int, int]
Sums = tuple[Four, Four, Four, Four, Four, Four]


@inlined
def add_scaled(sums: Four, a: Vector, b: Four) -> Four:
    return (
        multiply_add(a, b[0], sums[0]),
        multiply_add(a, b[1], sums[1]),
        multiply_add(a, b[2], sums[2]),
        multiply_add(a, b[3], sums[3]),
    )


@inlined
def load_four(array: Array, row: int, column: int) -> Four:
    return (
        load(array, row, column),
        load(array, row, column + LANES),
        load(array, row, column + 2 * LANES),
        load(array, row, column + 3 * LANES),
    )


@inlined
def store_four(tile: Array, row: int, column: int, sums: Four, vectors: int) -> None:
    if vectors > 0:
        store(tile, row, column, sums[0])
    if vectors > 1:
        store(tile, row, column + LANES, sums[1])
    if vectors > 2:
        store(tile, row, column + 2 * LANES, sums[2])
    if vectors > 3:
        store(tile, row, column + 3 * LANES, sums[3])


@inlined
def no_sums() -> Sums:
    row = (zeros(), zeros(), zeros(), zeros())
    return row, row, row, row, row, row


@inlined
def add_products(sums: Sums, a: Array, rows: Six, columns: Six, k: int, b: Four) -> Sums:
    """One step along ``k``: multiply six numbers of ``a`` by the same four vectors of the panel,
    and add the products to the sums.
    """
    return (
        add_scaled(sums[0], broadcast(a, rows[0], columns[0] + k), b),
        add_scaled(sums[1], broadcast(a, rows[1], columns[1] + k), b),
        add_scaled(sums[2], broadcast(a, rows[2], columns[2] + k), b),
        add_scaled(sums[3], broadcast(a, rows[3], columns[3] + k), b),
        add_scaled(sums[4], broadcast(a, rows[4], columns[4] + k), b),
        add_scaled(sums[5], broadcast(a, rows[5], columns[5] + k), b),
    )


@inlined
def store_tile(tile: Array, column: int, sums: Sums, rows: int, vectors: int) -> None:
    store_four(tile, 0, column, sums[0], vectors)
    store_four(tile, 1, column, sums[1], vectors if rows > 1 else 0)
    store_four(tile, 2, column, sums[2], vectors if rows > 2 else 0)
    store_four(tile, 3, column, sums[3], vectors if rows > 3 else 0)
    store_four(tile, 4, column, sums[4], vectors if rows > 4 else 0)
    store_four(tile, 5, column, sums[5], vectors if rows > 5 else 0)


@inlined
def to_prefetch(panel: Array, column: int, vectors: int, ahead: int) -> tuple[int, int]:
    """Where a pass over a panel starts to prefetch, and how far it moves on with each row.

    To fetch what is not needed, or to fetch it twice, would slow down the loads of the pass itself.
    """
    if ahead and column == 0:
        return ahead, LINE
    if vectors * LANES < panel.shape[1]:  # the CPU is slow to foresee loads that leave gaps
        return ROWS_EARLY * panel.shape[1] + column, panel.shape[1]
    return 0, 0


@inlined
def six_by_four(
    a: Array, panel: Array, tile: Array, column: int, rows: int, vectors: int, ahead: int
) -> None:
    """Compute a tile of up to six rows by four vectors, with the sums held in registers.

    ``rows`` and ``vectors`` are compile-time constants, so LLVM removes the sums that are not
    stored.
    """
    sums, (wanted, step) = no_sums(), to_prefetch(panel, column, vectors, ahead)
    for k in range(len(panel)):
        prefetch(panel, 0, wanted + k * step)
        b = load_four(panel, k, column)
        sums = add_products(sums, a, (0, 1, 2, 3, 4, 5), (0, 0, 0, 0, 0, 0), k, b)
    store_tile(tile, column, sums, rows, vectors)


@inlined
def _with_constant_rows(
    a: Array, panel: Array, tile: Array, column: int, vectors: int, ahead: int
) -> None:
    if len(a) == 6:
        six_by_four(a, panel, tile, column, 6, vectors, ahead)
    elif len(a) == 5:
        six_by_four(a, panel, tile, column, 5, vectors, ahead)
    elif len(a) == 4:
        six_by_four(a, panel, tile, column, 4, vectors, ahead)
    elif len(a) == 3:
        six_by_four(a, panel, tile, column, 3, vectors, ahead)
    elif len(a) == 2:
        six_by_four(a, panel, tile, column, 2, vectors, ahead)
    else:
        six_by_four(a, panel, tile, column, 1, vectors, ahead)


@inlined
def fill_tile(a: Array, panel: Array, tile: Array, vectors: int, ahead: int) -> None:
    """``tile = a @ panel``, for up to six rows and the first ``vectors`` of the panel's columns.

    Meanwhile, the memory that lies ``ahead`` floats from the panel is fetched into the cache.
    """
    fits = (len(a) + 1) * vectors < REGISTERS  # the sums, a row of the panel, and one broadcast
    for first in range(0, vectors, vectors if fits else 2):
        count = vectors if fits else min(vectors - first, 2)
        if count == 4:
            _with_constant_rows(a, panel, tile, first * LANES, 4, ahead)
        elif count == 3:
            _with_constant_rows(a, panel, tile, first * LANES, 3, ahead)
        elif count == 2:
            _with_constant_rows(a, panel, tile, first * LANES, 2, ahead)
        else:
            _with_constant_rows(a, panel, tile, first * LANES, 1, ahead)


@linked
def multiply_tile(a: Strided, panel: Array, tile: Array, vectors: int, ahead: int) -> None:
    fill_tile(a, panel, tile, vectors, ahead)


@inlined
def tile_count(rows: int, vectors: int) -> int:
    """With 16 registers, a tile of four rows by three vectors fits. That is faster than two passes
    over six rows.
    """
    height = 4 if REGISTERS == 16 and vectors == 3 else TILE_ROWS
    return -(-rows // height)


@inlined
def share(total: int, index: int, count: int) -> tuple[int, int]:
    """The start and the stop of one of ``count`` nearly equal parts: 16 rows are 5, 5 and 6."""
    return total * index // count, total * (index + 1) // count
