"""Squeeze-and-excitation in one call. Its four ops are so small that Python's overhead
dominates.
"""

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd.epilogue import Epilogue, activated
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.micro_kernel import PANEL_WIDTH, six_by_four
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load, load_first, store, store_first, zeros

Layer = tuple[Array, Array, Epilogue]  # a pack, a bias of one row or none, and an activation


@entry_point
def excite(x: Array, out: Array, rows: Array, first: Layer, second: Layer) -> None:
    """``rows`` is scratch memory for three vectors, each padded to whole panels."""
    means, squeezed, gates = rows[:1], rows[1:2], rows[2:]
    for image in range(len(x)):
        _average(x[image], means)
        _one_row(means, first, squeezed)
        _one_row(squeezed, second, gates)
        _scale(x[image], gates, out[image])


@inlined
def _average(x: Array, means: Array) -> None:
    """Average each channel. We sum row by row, since one long sum has a larger rounding error."""
    blocks, height, width, block = x.shape
    for channel in range(0, blocks * block, LANES):
        store(means, 0, channel, zeros())
    for which in range(blocks):
        for row in range(height):
            for channel in range(0, block, LANES):
                sums, at = zeros(), which * block + channel
                for column in range(width):
                    sums = sums + load_first(x[which, row], column, channel, block - channel)
                store(means, 0, at, load(means, 0, at) + sums / (height * width))


@inlined
def _one_row(x: Array, layer: Layer, out: Array) -> None:
    pack, bias, epilogue = layer
    for panel in range(len(pack)):
        six_by_four(x, pack[panel], out[:, panel * PANEL_WIDTH :], 0, 1, 4, 0)
    for at in range(0, len(pack) * PANEL_WIDTH, LANES):
        shift = load_first(bias, 0, at, bias.size - at)
        store(out, 0, at, activated(load(out, 0, at) + shift, epilogue))


@inlined
def _scale(x: Array, gates: Array, out: Array) -> None:
    blocks, height, width, block = x.shape
    for which in range(blocks):
        for row in range(height):
            source, target = x[which, row], out[which, row]
            for column in range(width):
                for channel in range(0, block, LANES):
                    pixel = load_first(source, column, channel, block - channel)
                    gated = pixel * load(gates, 0, which * block + channel)
                    store_first(target, column, channel, block - channel, gated)
