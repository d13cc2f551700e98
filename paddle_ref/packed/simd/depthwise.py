"""Depthwise convolution. No channel meets another, so each lane of a vector is one channel."""

import numpy as np

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.dense import Geometry
from paddle_ref.packed.simd.epilogue import Epilogue, activated
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import add_scaled, share
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import Four, load_first, store_first, zeros

# A multiply-add here needs a load of its own, so it costs as much as several in a dense tile.
COST = 4


def pack_channels(weight: Array, block: int) -> Array:
    """The axes (block, tap, channel in the block), like an image of one window."""
    return np.ascontiguousarray(weight.reshape(len(weight) // block, block, -1).swapaxes(1, 2))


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
    threads = team.size_for(out.size * pack.shape[1] * COST, 1, 64)
    team.run_on(threads, _convolve, x, pack, bias, residual, out, geometry, epilogue)


@entry_point
def _convolve(
    board: Array,
    me: int,
    x: Array,
    pack: Array,
    bias: Array,
    residual: Array,
    out: Array,
    geometry: Geometry,
    epilogue: Epilogue,
) -> None:
    (batch, blocks, height, width, block), tasks = out.shape, 4 * (len(board) - 1)
    task = team.next_task(board)
    while task < tasks:
        first, last = share(batch * blocks * height, task, tasks)
        for line in range(first, last):
            image, which, row = line // (blocks * height), line // height % blocks, line % height
            for column in range(0, width, 4):
                for channel in range(0, block, LANES):
                    lanes = block - channel
                    four = _four_pixels(
                        x[image, which], pack[which], row, column, channel, geometry
                    )
                    shift = load_first(bias, which, channel, lanes) if len(bias) else zeros()
                    for pixel in range(column, min(column + 4, width)):
                        sums, four = four[0] + shift, (four[1], four[2], four[3], four[3])
                        if len(residual):
                            extra = residual[image, which, row]
                            sums = sums + load_first(extra, pixel, channel, lanes)
                        sums = activated(sums, epilogue)
                        store_first(out[image, which, row], pixel, channel, lanes, sums)
        team.finish(board)
        task = team.next_task(board)
    team.wait_until(board, tasks)


@inlined
def _four_pixels(
    x: Array, taps: Array, row: int, column: int, channel: int, geometry: Geometry
) -> Four:
    """The sums of four neighbours in a row, which share each load of a weight."""
    rows, columns, down, across, top, left, row_gap, column_gap = geometry
    height, width, block = x.shape
    lanes, sums = block - channel, (zeros(), zeros(), zeros(), zeros())
    for j in range(columns):
        a = column * across - left + j * column_gap
        b, c, d = a + across, a + 2 * across, a + 3 * across
        # In the padding no lane is read, which gives the zeros that stand there.
        of_a, of_b = lanes * (0 <= a < width), lanes * (0 <= b < width)
        of_c, of_d = lanes * (0 <= c < width), lanes * (0 <= d < width)
        for i in range(rows):
            y = row * down - top + i * row_gap
            if 0 <= y < height:
                pixels = (
                    load_first(x[y], a, channel, of_a),
                    load_first(x[y], b, channel, of_b),
                    load_first(x[y], c, channel, of_c),
                    load_first(x[y], d, channel, of_d),
                )
                sums = add_scaled(sums, load_first(taps, i * columns + j, channel, lanes), pixels)
    return sums
