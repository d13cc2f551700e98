"""Depthwise convolution. The channels are independent, so each lane of a vector is one channel.

For a band of rows and one vector of channels, we copy the image into a small padded buffer, called
the plane. The loop over the taps (the filter's elements) then needs no bounds checks.
"""

import functools

import numpy as np

from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.epilogue import Epilogue, add_to_tile, finish_tile
from paddle_ref.packed.simd.helpers import BELL
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import add_scaled, share, store_four
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import Four, load, load_first, store, zeros

RUN = 8  # this many neighbouring pixels are summed together, in registers
BAND_PIXELS = 1024
COST = 2  # the cost of one tap, which needs its own load; copying and storing cost 16 taps

# For one axis of the image: the stride, the padding in front, the taps, and the dilation.
Axis = tuple[int, int, int, int]
# The rows, the columns, the width of the plane, and the number of bands.
Plan = tuple[Axis, Axis, int, int]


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
    flat = residual.reshape(-1, out[0].size), out.reshape(len(out), -1)
    rest = (planes, offsets, out.shape, plan, epilogue)
    team.run_on(threads, _convolve, BELL, x, *flat, pack, bias, *rest)


@functools.lru_cache(maxsize=512)
def _plan(out: Shape, taps: Shape, window: Window, threads: int) -> tuple[Plan, Array, int]:
    """Return the ``Plan``, the offset of each tap within a window, and the size of the plane."""
    batch, blocks, height, width, _ = out
    rows, columns = (
        (window.stride[i], window.padding[i][0], taps[i], window.dilation[i]) for i in (0, 1)
    )
    plane_width = _reach(columns, -(-width // RUN) * RUN)
    bands = max(-(-height * rows[0] * plane_width // BAND_PIXELS), -(-threads // (batch * blocks)))
    bands = min(bands, -(-height // taps[0]))  # neighbouring bands copy some rows twice
    i, j = np.ogrid[: taps[0], : taps[1]]
    offsets = i * window.dilation[0] * plane_width + j * window.dilation[1]
    pixels = _reach(rows, -(-height // bands)) * plane_width
    return (rows, columns, plane_width, bands), offsets.ravel(), pixels


@inlined
def _reach(axis: Axis, windows: int) -> int:
    """How many pixels this many neighbouring windows cover."""
    stride, _, taps, dilation = axis
    return (windows - 1) * stride + (taps - 1) * dilation + 1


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
    shape: tuple[int, int, int, int, int],
    plan: Plan,
    epilogue: Epilogue,
) -> None:
    (batch, blocks, height, width, block), (rows, columns, plane_width, bands) = shape, plan
    (down, top, _, _), (across, left, taps_in_row, _) = rows, columns
    run, plane, tasks = planes[me, :RUN], planes[me, RUN:], batch * blocks * bands
    task = team.first_task(board, me, bell)
    while task < tasks:
        image, which = divmod(task // bands, blocks)
        first, last = share(height, task % bands, bands)
        band = range(first * down - top, first * down - top + _reach(rows, last - first))
        source, weights, shifts = x[image, which], pack[which], bias[which:]
        for channel in range(0, block, LANES):
            lanes = min(block - channel, LANES)
            _copy_band(source, channel, band, left, plane_width, plane)
            for row in range(first, last):
                near, far = _taps_inside(rows, row, len(source))
                inside = slice(near * taps_in_row, far * taps_in_row)
                some_offsets, some_weights = offsets[inside], weights[inside]
                for column in range(0, width, RUN):
                    corner = (row - first) * down * plane_width + column * across
                    if across == 1:  # with a constant, the eight loads share one address
                        _sum_run(plane, corner, 1, some_offsets, some_weights, channel, run)
                    else:
                        _sum_run(plane, corner, across, some_offsets, some_weights, channel, run)
                    at = ((which * height + row) * width + column) * block + channel
                    target = (image, at, min(width - column, RUN), lanes, block)
                    if len(residual):
                        add_to_tile(run, residual, target)
                    finish_tile(run, out, target, shifts, channel, epilogue)
        team.finish(board)
        task = team.next_task(board)
    team.leave(board, me, bell, tasks)


@inlined
def _copy_band(
    x: Array, channel: int, band: range, left: int, plane_width: int, plane: Array
) -> None:
    """Rows outside the image are left as they are, since no tap reads them."""
    height, width, block = x.shape
    stop = min(left + width, plane_width)
    for y in range(max(band.start, 0), min(band.stop, height)):
        start, line = (y - band.start) * plane_width, x[y]
        for column in range(min(left, stop)):
            store(plane, start + column, 0, zeros())
        for column in range(left, stop):
            pixel = load_first(line, column - left, channel, block - channel)
            store(plane, start + column, 0, pixel)
        for column in range(stop, plane_width):
            store(plane, start + column, 0, zeros())


@inlined
def _taps_inside(axis: Axis, window: int, size: int) -> tuple[int, int]:
    """The taps of a window that meet the image. In a low image, most meet the padding instead."""
    stride, padding, last, dilation = axis
    start, first = window * stride - padding, 0
    while first < last and start + first * dilation < 0:
        first += 1
    while first < last and start + (last - 1) * dilation >= size:
        last -= 1
    return first, last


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
    """We count from the first row, because LLVM does not know that a row is one vector long."""
    return (
        load(plane, 0, at * LANES),
        load(plane, 0, (at + across) * LANES),
        load(plane, 0, (at + 2 * across) * LANES),
        load(plane, 0, (at + 3 * across) * LANES),
    )
