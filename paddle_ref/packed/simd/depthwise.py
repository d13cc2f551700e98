"""Depthwise convolution. The channels are independent, so each lane of a vector is one channel.

For a band of rows and one vector of channels, we copy the image into a small padded buffer, called
the plane. The loop over the taps (the filter's elements) then needs no bounds checks.
"""

import functools

import numpy as np

from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.epilogue import Epilogue, activated
from paddle_ref.packed.simd.helpers import BELL
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import add_scaled, share, store_four
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import Four, load, load_first, store, store_first, zeros

RUN = 8  # this many neighbouring pixels are summed together, in registers
BAND_PIXELS = 1024
COST = 2  # the cost of one tap, which needs its own load; copying and storing cost 16 taps

# The stride and the padding in front, each for rows and columns; the rows that a window spans; the
# width of the plane; and the number of bands.
Plan = tuple[int, int, int, int, int, int, int]


def pack_channels(weight: Array, block: int) -> Array:
    """Pack with the axes (block, tap, channel in the block), padded to whole vectors."""
    by_tap = weight.reshape(len(weight) // block, block, -1).swapaxes(1, 2)
    return np.ascontiguousarray(np.pad(by_tap, [(0, 0), (0, 0), (0, -block % LANES)]))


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
    threads = team.size_for(out.size * (pack.shape[1] + 16) * COST)
    plan, offsets, pixels = _plan(out.shape, taps, window, threads)
    planes = team.scratch(threads, RUN + pixels, LANES)  # each starts with room for a run of sums
    team.run_on(
        threads, _convolve, BELL, x, residual, out, pack, bias, planes, offsets, plan, epilogue
    )


@functools.lru_cache(maxsize=512)
def _plan(out: Shape, taps: Shape, window: Window, threads: int) -> tuple[Plan, Array, int]:
    """Return the ``Plan``, the offset of each tap within a window, and the size of the plane."""
    (batch, blocks, height, width, _), (down, across) = out, window.stride
    i, j = np.ogrid[: taps[0], : taps[1]]
    i, j = i * window.dilation[0], j * window.dilation[1]
    span, plane_width = int(i.max()) + 1, (-(-width // RUN) * RUN - 1) * across + int(j.max()) + 1
    bands = max(-(-height * down * plane_width // BAND_PIXELS), -(-threads // (batch * blocks)))
    bands = min(bands, -(-height // taps[0]))  # neighbouring bands copy some rows twice
    pixels = ((-(-height // bands) - 1) * down + span) * plane_width
    plan = (down, across, window.padding[0][0], window.padding[1][0], span, plane_width, bands)
    return plan, (i * plane_width + j).ravel(), pixels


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
    planes: Array,
    offsets: Array,
    plan: Plan,
    epilogue: Epilogue,
) -> None:
    batch, blocks, height, width, block = out.shape
    down, across, top, left, span, plane_width, bands = plan
    run, plane, tasks = planes[me, :RUN], planes[me, RUN:], batch * blocks * bands
    task = team.first_task(board, me, bell)
    while task < tasks:
        image, which = divmod(task // bands, blocks)
        first, last = share(height, task % bands, bands)
        for channel in range(0, block, LANES):
            lanes, rows = block - channel, (last - first - 1) * down + span
            _copy_band(x[image, which], channel, first * down - top, left, rows, plane_width, plane)
            shift = load_first(bias, which, channel, lanes) if len(bias) else zeros()
            for row in range(first, last):
                into = out[image, which, row]
                extra = residual[image, which, row] if len(residual) else into
                for column in range(0, width, RUN):
                    corner = (row - first) * down * plane_width + column * across
                    _sum_run(plane, corner, across, offsets, pack[which], channel, run)
                    for pixel in range(column, min(column + RUN, width)):
                        sums = load(run, pixel - column, 0) + shift
                        if len(residual):
                            sums = sums + load_first(extra, pixel, channel, lanes)
                        store_first(into, pixel, channel, lanes, activated(sums, epilogue))
        team.finish(board)
        task = team.next_task(board)
    team.leave(board, me, bell, tasks)


@inlined
def _copy_band(
    x: Array, channel: int, first_row: int, left: int, rows: int, plane_width: int, plane: Array
) -> None:
    height, width, block = x.shape
    for row in range(rows):
        y, start = first_row + row, row * plane_width
        stop = min(left + width, plane_width) if 0 <= y < height else 0
        for column in range(min(left, stop)):
            store(plane, start + column, 0, zeros())
        for column in range(left, stop):
            pixel = load_first(x[y], column - left, channel, block - channel)
            store(plane, start + column, 0, pixel)
        for column in range(stop, plane_width):
            store(plane, start + column, 0, zeros())


@inlined
def _sum_run(
    plane: Array, corner: int, across: int, offsets: Array, taps: Array, channel: int, run: Array
) -> None:
    near = far = (zeros(), zeros(), zeros(), zeros())
    for tap in range(len(offsets)):
        weight, at = load(taps, tap, channel), corner + offsets[tap]
        near = add_scaled(near, weight, _four_pixels(plane, at, across))
        far = add_scaled(far, weight, _four_pixels(plane, at + 4 * across, across))
    store_four(run, 0, 0, near, 4)  # four vectors side by side are four rows of `run`
    store_four(run, 4, 0, far, 4)


@inlined
def _four_pixels(plane: Array, at: int, across: int) -> Four:
    return (
        load(plane, at, 0),
        load(plane, at + across, 0),
        load(plane, at + 2 * across, 0),
        load(plane, at + 3 * across, 0),
    )
