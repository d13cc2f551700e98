"""A convolution as a matrix product: one row for each pixel, one column for each filter.

Images have the axes (batch, block, row, column, channel in the block). The windows of a strip of
pixels are gathered into a small buffer, a slice of their depth at a time, and each panel of
filters passes over that buffer while it is in cache.
"""

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.epilogue import Epilogue, activated
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import (
    PANEL_WIDTH,
    TILE_ROWS,
    multiply_tile,
    share,
    tile_count,
)
from paddle_ref.packed.simd.panels import aligned, pack_columns
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import (
    by_pixel,
    load,
    load_first,
    prefetch,
    store,
    store_first,
    zeros,
)

STRIP_PIXELS, SLICE_DEPTH = 200, 384

# Rows then columns: the filter's size, the stride, the padding in front, and the dilation.
Geometry = tuple[int, int, int, int, int, int, int, int]


def pack_filters(weight: Array, block: int) -> Array:
    """The depth of a window runs through blocks, rows, columns, and the channels of a block."""
    filters, channels, rows, columns = weight.shape
    by_block = weight.reshape(filters, channels // block, block, rows, columns)
    return pack_columns(by_block.transpose(1, 3, 4, 2, 0).reshape(-1, filters))


def convolve(
    x: Array,
    pack: Array,
    bias: Array,
    residual: Array,
    out: Array,
    geometry: Geometry,
    epilogue: Epilogue,
) -> None:
    """Fill ``out``. A bias or a residual that is absent is empty."""
    pixels, line = out.shape[2] * out.shape[3], geometry[1] * x.shape[4]
    threads = team.size_for(out.size * pack.shape[1], 1, 64)
    # Threads share an image by strips if there are enough pixels, and otherwise by panels.
    strips, bands = -(-pixels // STRIP_PIXELS), 1
    if strips > 1 or len(pack) < threads:
        strips = min(-(-strips // threads) * threads, pixels)
    elif len(x) < threads:
        bands = threads
    lines = min(max(SLICE_DEPTH // line, 1), pack.shape[1] // line)
    is_in_place = x.shape[1] == 1 and geometry[:6] == (1, 1, 1, 1, 0, 0)
    is_in_place = is_in_place and x.shape[2:4] == out.shape[2:4]  # a pixel is its own window
    height = 0 if is_in_place else -(-pixels // strips)
    windows = aligned(threads, height, (lines * line // LANES + 2) * LANES)
    tiles = aligned(threads, TILE_ROWS, PANEL_WIDTH)
    plan = (strips, bands, lines)
    team.run_on(
        threads, _convolve, x, pack, bias, residual, out, windows, tiles, geometry, plan, epilogue
    )


@entry_point
def _convolve(
    board: Array,
    me: int,
    x: Array,
    pack: Array,
    bias: Array,
    residual: Array,
    out: Array,
    windows: Array,
    tiles: Array,
    geometry: Geometry,
    plan: tuple[int, int, int],
    epilogue: Epilogue,
) -> None:
    (strips, bands, lines), (batch, _, height, width, block) = plan, out.shape
    line, depth = geometry[1] * x.shape[4], pack.shape[1]
    task = team.next_task(board)
    while task < batch * strips * bands:
        image = task // (strips * bands)
        first, last = share(height * width, task // bands % strips, strips)
        first_panel, last_panel = share(len(pack), task % bands, bands)
        for near in range(0, depth, lines * line):
            far = min(near + lines * line, depth)
            if windows.shape[1]:
                strip, top = windows[me], 0
                _gather(x[image], strip, first, last, near // line, far // line, width, geometry)
            else:
                strip, top = by_pixel(x[image, 0]), first
            for panel in range(first_panel, last_panel):
                which, left = divmod(panel * PANEL_WIDTH, block)
                into = by_pixel(out[image, which])[first:last]
                extra = by_pixel(residual[image, which])[first:last] if len(residual) else into
                vectors = -(-min(block - left, PANEL_WIDTH) // LANES)
                count = tile_count(last - first, vectors)
                for index in range(count):
                    start, stop = share(last - first, index, count)
                    rows = strip[top + start : top + stop]
                    _fetch(into[start:stop], extra[start:stop], left)
                    multiply_tile(rows, pack[panel, near:far], tiles[me], vectors)
                    for offset in range(0, vectors * LANES, LANES):
                        column, lanes = left + offset, block - left - offset
                        shift = zeros()
                        if len(bias):
                            shift = load_first(bias, which, column, lanes)
                        for row in range(start, stop):
                            sums = load(tiles[me], row - start, offset)
                            if near > 0:
                                sums = sums + load_first(into, row, column, lanes)
                            if far == depth:
                                if len(residual):
                                    sums = sums + load_first(extra, row, column, lanes)
                                sums = activated(sums + shift, epilogue)
                            store_first(into, row, column, lanes, sums)
        team.finish(board)
        task = team.next_task(board)
    team.wait_until(board, batch * strips * bands)


@inlined
def _fetch(into: Array, extra: Array, left: int) -> None:
    for row in range(len(into)):
        for offset in range(0, PANEL_WIDTH, 16):
            prefetch(into, row, left + offset)
            prefetch(extra, row, left + offset)


@inlined
def _gather(
    x: Array,
    strip: Array,
    first: int,
    last: int,
    first_line: int,
    last_line: int,
    out_width: int,
    geometry: Geometry,
) -> None:
    """For these pixels, copy some lines of their windows. A line is one row of one block."""
    rows, columns, down, across, top, left, row_gap, column_gap = geometry
    _, height, width, block = x.shape
    for line in range(first_line, last_line):
        source, target = by_pixel(x[line // rows]), (line - first_line) * columns * block
        out_row, out_column = divmod(first, out_width)
        above = line % rows * row_gap - top
        for pixel in range(last - first):
            y, start = out_row * down + above, out_column * across - left
            if 0 <= y < height and 0 <= start <= width - columns and column_gap == 1:
                _copy(source, y * width + start, strip, pixel, target, columns * block, True)
            else:
                for tap in range(columns):
                    at = start + tap * column_gap
                    inside = 0 <= y < height and 0 <= at < width
                    _copy(source, y * width + at, strip, pixel, target + tap * block, block, inside)
            out_column += 1
            if out_column == out_width:
                out_row, out_column = out_row + 1, 0


@inlined
def _copy(
    source: Array, pixel: int, strip: Array, row: int, column: int, count: int, inside: bool
) -> None:
    """Whole vectors are stored. What they spill is overwritten by the next copy."""
    for offset in range(0, count, LANES):
        values = load_first(source, pixel, offset, count - offset) if inside else zeros()
        store(strip, row, column + offset, values)
