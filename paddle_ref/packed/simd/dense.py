"""A convolution as a matrix product: one row for each pixel, one column for each filter.

Images have the axes (batch, block, row, column, channel in the block). A pixel's window then
consists of a few contiguous pieces, which we call lines. So the micro-kernel reads the image
directly, and no window is ever copied.
"""

import functools
import math

import numpy as np

from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.packed.blocked import padded_blocks
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.epilogue import NO_EPILOGUE, Epilogue, add_to_tile, finish_tile
from paddle_ref.packed.simd.helpers import BELL
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import (
    LINE,
    PANEL_WIDTH,
    TILE_ROWS,
    Six,
    add_products,
    load_four,
    no_sums,
    share,
    store_tile,
)
from paddle_ref.packed.simd.panels import pack_columns
from paddle_ref.packed.simd.target import LANES, REGISTERS
from paddle_ref.packed.simd.vectors import prefetch

# A strip of this many pixels and a slice of a panel of this depth stay in cache together.
STRIP_PIXELS, SLICE_DEPTH = 204, 1152


# The result's pixel count, width and block size. Then, in floats: the distance from a window to
# the one below it and to the next in its row, and the length of one of its lines.
Walk = tuple[int, int, int, int, int, int]
# The image, the starts of six windows, the lines' offsets and length, and the tile's index in its
# strip.
Windows = tuple[Array, Six, Array, int, int]


def pack_filters(weight: Array, block: int) -> Array:
    """Pack the filters, with the depth ordered by block, row, column and channel in the block."""
    filters, channels, rows, columns = weight.shape
    by_block = weight.reshape(filters, channels // block, block, rows, columns)
    return pack_columns(by_block.transpose(1, 3, 4, 2, 0).reshape(-1, filters))


def convolve(
    x: Array,
    pack: Array,
    bias: Array,
    residual: Array,
    out: Array,
    taps: Shape,
    window: Window,
    epilogue: Epilogue,
) -> None:
    """Compute the convolution into ``out``. A missing bias or residual is an empty array."""
    x = padded_blocks(x, window.padding)
    walk, lines, work = _walk(x.shape, out.shape, taps, window)
    threads = team.size_for(work)
    # Threads share an image by strips if there are enough pixels, and otherwise by panels.
    strips, bands = -(-walk[0] // STRIP_PIXELS), 1
    if strips > 1 or len(pack) < 2 * threads:
        strips = -(-strips // threads) * threads
    elif threads > 1:
        bands = len(pack)
    batch, tiles = len(x), team.scratch(threads, TILE_ROWS, PANEL_WIDTH)
    flat = (x.reshape(batch, -1), residual.reshape(-1, out.size // batch), out.reshape(batch, -1))
    plan = (lines, walk, strips, bands, epilogue)
    team.run_on(threads, _convolve, BELL, *flat, pack, bias, tiles, *plan)


@functools.lru_cache(maxsize=512)
def _walk(image: Shape, out: Shape, taps: Shape, window: Window) -> tuple[Walk, Array, int]:
    """Return the ``Walk``, the offset of each line within a window, and an estimate of the work."""
    _, blocks, height, width, block = image
    (down, across), (row_gap, column_gap) = window.stride, window.dilation
    joined = taps[1] if column_gap == 1 else 1  # neighbouring taps make one line
    b, i, j = np.ogrid[:blocks, : taps[0], : taps[1] // joined]
    lines = ((b * height + i * row_gap) * width + j * column_gap) * block
    steps = (down * width * block, across * block)
    pixels, depth = out[2] * out[3], blocks * math.prod(taps) * block
    # The estimate adds a dozen pixels for reading each weight, and some depth for each write.
    work = (out[0] * pixels + 12) * out[1] * max(out[4], LANES) * (depth + 24)
    return (pixels, out[3], out[4], *steps, joined * block), lines.ravel(), work


@entry_point
def _convolve(
    board: Array,
    me: int,
    bell: Array,
    x: Array,
    residual: Array,
    out: Array,
    pack: Array,
    bias: Array,
    tiles: Array,
    lines: Array,
    walk: Walk,
    strips: int,
    bands: int,
    epilogue: Epilogue,
) -> None:
    pixels, _, block, _, _, length = walk
    tile, tasks = tiles[me], len(x) * strips * bands
    slices = min(-(-pack.shape[1] // SLICE_DEPTH), len(lines))
    task = team.first_task(board, me, bell)
    while task < tasks:
        image = task // (strips * bands)
        first, last = share(-(-pixels // TILE_ROWS), task // bands % strips, strips)
        first, last = first * TILE_ROWS, min(last * TILE_ROWS, pixels)
        first_panel, last_panel = share(len(pack), task % bands, bands)
        for panel in range(first_panel, last_panel):
            which, left = divmod(panel * PANEL_WIDTH, block)
            lanes = min(block - left, PANEL_WIDTH)
            for part in range(slices):
                near, far = share(len(lines), part, slices)
                weights, some_lines = pack[panel, near * length : far * length], lines[near:far]
                for pixel in range(first, last, TILE_ROWS):
                    rows, turn = min(last - pixel, TILE_ROWS), (pixel - first) // TILE_ROWS
                    windows = (x[image:], _corners(pixel, walk), some_lines, length, turn)
                    at = (which * pixels + pixel) * block + left
                    _fetch_tile(out, image, at + 2 * TILE_ROWS * block, block)
                    _multiply(windows, weights, tile, rows, -(-lanes // LANES))
                    target = (image, at, rows, lanes, block)
                    if part > 0:
                        add_to_tile(tile, out, target)
                    if part < slices - 1:
                        finish_tile(tile, out, target, bias[:0], 0, NO_EPILOGUE)
                        continue
                    if len(residual):
                        add_to_tile(tile, residual, target)
                    finish_tile(tile, out, target, bias[which:], left, epilogue)
        team.finish(board)
        task = team.next_task(board)
    team.leave(board, me, bell, tasks)


@inlined
def _fetch_tile(out: Array, image: int, at: int, block: int) -> None:
    """Prefetch the place of a later tile. Its rows lie apart, so the CPU does not foresee them."""
    for row in range(TILE_ROWS):
        for offset in range(0, PANEL_WIDTH, LINE):
            prefetch(out, image, at + row * block + offset)


@inlined
def _corners(pixel: int, walk: Walk) -> Six:
    """The offsets at which the windows of six pixels start. Past the end, the last pixel is
    repeated.
    """
    row, column = divmod(pixel, walk[1])
    first, left = row * walk[3] + column * walk[4], walk[0] - pixel
    second, column = _next_corner(first, column, left > 1, walk)
    third, column = _next_corner(second, column, left > 2, walk)
    fourth, column = _next_corner(third, column, left > 3, walk)
    fifth, column = _next_corner(fourth, column, left > 4, walk)
    return first, second, third, fourth, fifth, _next_corner(fifth, column, left > 5, walk)[0]


@inlined
def _next_corner(corner: int, column: int, exists: bool, walk: Walk) -> tuple[int, int]:
    _, width, _, down, across, _ = walk
    if not exists:
        return corner, column
    if column + 1 < width:
        return corner + across, column + 1
    return corner + down - column * across, 0


@inlined
def _multiply(windows: Windows, panel: Array, tile: Array, rows: int, vectors: int) -> None:
    if rows == 1:
        _six_windows(windows, panel, tile, 0, 1, 4)
    elif vectors == 4 and REGISTERS > 16:
        _six_windows(windows, panel, tile, 0, 6, 4)
    elif vectors == 3 and REGISTERS > 16:
        _six_windows(windows, panel, tile, 0, 6, 3)
    else:
        for done in range(0, vectors, 2):
            if vectors - done > 1:
                _six_windows(windows, panel, tile, done * LANES, 6, 2)
            else:
                _six_windows(windows, panel, tile, done * LANES, 6, 1)


@inlined
def _six_windows(
    windows: Windows, panel: Array, tile: Array, column: int, rows: int, vectors: int
) -> None:
    """The micro-kernel's loop for a convolution. It reads six windows directly from the image, one
    contiguous line at a time.
    """
    x, corners, lines, length, turn = windows
    sums, k = no_sums(), 0
    # Weights come from main memory, so four tiles each prefetch a quarter of the next slice.
    ahead = min(turn, 3) * len(panel) * PANEL_WIDTH // 4
    for line in range(len(lines)):
        for at in range(lines[line], lines[line] + length):
            prefetch(panel, len(panel), ahead + k * PANEL_WIDTH // 4)
            b = load_four(panel, k, column)
            sums = add_products(sums, x, (0, 0, 0, 0, 0, 0), corners, at, b)
            k += 1
    store_tile(tile, column, sums, rows, vectors)
