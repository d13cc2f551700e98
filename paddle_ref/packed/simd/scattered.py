"""A matrix product whose operands are scattered in images, as the windows of a convolution are.

Each panel is gathered just before it is used. So we never build the matrix of all windows, which is
many times larger than the image.
"""

from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.jit import Strided, entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import (
    LINE,
    PANEL_WIDTH,
    TILE_ROWS,
    multiply_tile,
    share,
    tile_count,
)
from paddle_ref.packed.simd.panels import aligned
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import (
    Vector,
    gather,
    load,
    prefetch,
    scatter,
    store,
    store_first,
)

SLICE_DEPTH = 512


class Scattered(NamedTuple):
    """The matrix whose element (i, j) is ``values[0, rows[i] + columns[0, j]]``."""

    values: Array
    rows: Array
    columns: Array

    @classmethod
    def of(cls, array: Array, rows: Array, columns: Array) -> "Scattered":
        """``array`` must be contiguous, and the offsets in ``columns`` must all be different."""
        return cls(array.reshape(1, -1), rows, columns[None])


def multiply_into(out: Scattered, a: Array, b: Scattered, adds: bool = False) -> None:
    """``out = a @ b``. If it ``adds`` to ``out``, the rows of ``out`` may overlap."""
    width = b.columns.shape[1]
    threads = (
        1
        if adds
        else min(team.size_for(a.size * width, team.LEAST_IN_ALL), -(-width // PANEL_WIDTH))
    )
    panels, sums = (
        aligned(threads, SLICE_DEPTH, PANEL_WIDTH),
        aligned(threads, len(a) + TILE_ROWS, PANEL_WIDTH),
    )
    team.run_on(threads, _multiply, a, *b, *out, panels, sums, adds)


@entry_point
def _multiply(
    board: Array,
    me: int,
    a: Strided,
    b: Array,
    b_rows: Array,
    b_columns: Array,
    out: Array,
    out_rows: Array,
    out_columns: Array,
    panels: Array,
    all_sums: Array,
    adds: bool,
) -> None:
    (rows, depth), width = a.shape, b_columns.shape[1]
    tasks, slices = -(-width // PANEL_WIDTH), -(-depth // SLICE_DEPTH)
    sums, tile = all_sums[me, :rows], all_sums[me, rows:]
    task = team.next_task(board)
    while task < tasks:
        # The vectors are shared out evenly, since a narrow last panel would waste its pass.
        first, last = share(-(-width // LANES), task, tasks)
        left, right = first * LANES, min(last * LANES, width)
        for part in range(slices):
            near, far = share(depth, part, slices)
            panel = panels[me, : far - near]
            for k in range(near, far):
                _fetch(b, b_rows[k], b_columns, right, min(right + PANEL_WIDTH, width))
                for column in range(left, right, LANES):
                    store(panel, k - near, column - left, _read(b, b_rows[k], b_columns, column))
            tiles, is_last = tile_count(rows, last - first), part == slices - 1
            for index in range(tiles):
                start, stop = share(rows, index, tiles)
                for row in range(start, stop if is_last else start):
                    _fetch(out, out_rows[row], out_columns, left, right)
                multiply_tile(a[start:stop, near:far], panel, tile, last - first, 0)
                for row in range(start, stop):
                    for column in range(left, right, LANES):
                        total = load(tile, row - start, column - left)
                        if part > 0:
                            total = total + load(sums, row, column - left)
                        if is_last and adds:
                            total = total + _read(out, out_rows[row], out_columns, column)
                        if is_last:
                            _write(out, out_rows[row], out_columns, column, total)
                        else:
                            store(sums, row, column - left, total)
        team.finish(board)
        task = team.next_task(board)
    team.wait_until(board, tasks)


def gathered(matrix: Scattered) -> Array:
    """The matrix as a plain array. NumPy transposes several times more slowly."""
    out = aligned(len(matrix.rows), matrix.columns.shape[1])
    _gather(*matrix, out)
    return out


@entry_point
def _gather(values: Array, rows: Array, columns: Array, out: Array) -> None:
    for column in range(0, out.shape[1], LANES):
        for row in range(len(rows)):
            vector = _read(values, rows[row], columns, column)
            store_first(out, row, column, out.shape[1] - column, vector)


@inlined
def _fetch(values: Array, start: int, columns: Array, left: int, right: int) -> None:
    """Prefetch a row. The rows of a panel are far apart, so the CPU does not do it by itself."""
    for column in range(left, right, LINE):
        prefetch(values, 0, start + columns[0, column])


@inlined
def _are_neighbours(columns: Array, first: int) -> bool:
    """The offsets are in ascending order, so it is enough to check the first and the last."""
    last = first + LANES - 1
    return last < columns.shape[1] and columns[0, last] - columns[0, first] == LANES - 1


@inlined
def _read(values: Array, start: int, columns: Array, first: int) -> Vector:
    if _are_neighbours(columns, first):
        return load(values, 0, start + columns[0, first])
    return gather(values, 0, start, columns[:, first:])


@inlined
def _write(values: Array, start: int, columns: Array, first: int, vector: Vector) -> None:
    if _are_neighbours(columns, first):
        store(values, 0, start + columns[0, first], vector)
    else:
        scatter(values, 0, start, columns[:, first:], vector)


def places(*axes: tuple[int, int]) -> Array:
    """The offset of each element of a grid. Each axis is given as a count and a stride."""
    grids = np.ix_(*(np.arange(count, dtype=np.int32) * np.int32(step) for count, step in axes))
    return np.asarray(sum(grids)).ravel()
