"""Pooling: the largest or the mean value of each window of an image."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from paddle_ref.core.layout import Layout
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.interpolation import Taps, area_taps, resample, resample_grad
from paddle_ref.kernels.windows import Padding, add_windows, padded, windows_of


class Pool(NamedTuple):
    kind: str  # max, avg, or adaptive, for which `window` is the size of the result
    window: Shape
    stride: Shape = (1, 1)
    padding: Padding = ((0, 0), (0, 0))
    overhang: Shape = (0, 0)  # how far the last windows reach beyond the padding, with ceil_mode
    exclusive: bool = True  # padding does not count in a mean

    @property
    def margins(self) -> Padding:
        pairs = zip(self.padding, self.overhang, strict=True)
        return tuple((before, after + extra) for (before, after), extra in pairs)


@kernel(layout=Layout.NCHW)
def pool2d(x: Array, *, pool: Pool) -> Array:
    if pool.kind == "adaptive":
        if pool.window == (1, 1):
            return x.mean((2, 3), keepdims=True)
        return resample(x, _adaptive_taps(x, pool))
    if pool.kind == "max":
        return np.array(functools.reduce(np.maximum, _taps(x, pool, float(np.finfo(x.dtype).min))))
    return sum(_taps(x, pool, 0)) / _counts(x, pool)


@gradient(pool2d)
def pool2d_grad(x: Array, out: Array, out_grad: Array, *, pool: Pool) -> Array:
    if pool.kind == "adaptive":
        return resample_grad(out_grad, _adaptive_taps(x, pool), x.shape)
    grads = np.empty((*x.shape[:2], *pool.window, *out.shape[2:]), x.dtype)
    if pool.kind == "avg":
        grads[:] = (out_grad / _counts(x, pool))[:, :, None, None]
    else:
        is_open = np.ones(out.shape, bool)  # in a tie, the first one takes all
        for (i, j), tap in zip(np.ndindex(pool.window), _taps(x, pool, np.nan), strict=True):
            wins = is_open & (tap == out)
            grads[:, :, i, j] = out_grad * wins
            is_open ^= wins
    return add_windows(grads, x.shape[2:], pool.stride, pool.margins)


@kernel(outputs=("out", "mask"), layout=Layout.NCHW)
def max_pool2d_with_index(x: Array, *, pool: Pool) -> tuple[Array, Array]:
    """``mask`` says where in its image each maximum is, counted row by row."""
    numbers = np.arange(x.shape[2] * x.shape[3], dtype=np.int32).reshape(1, 1, *x.shape[2:])
    winners = np.argmax(_taps(x, pool, -np.inf), axis=0, keepdims=True)
    mask = np.take_along_axis(np.array(_taps(numbers, pool, -1)), winners, 0)[0]
    return pool2d(x, pool=pool), mask


@gradient(max_pool2d_with_index)
def max_pool2d_with_index_grad(x: Array, out: Array, out_grad: Array, *, pool: Pool) -> Array:
    return pool2d_grad(x, out, out_grad, pool=pool)


def _adaptive_taps(x: Array, pool: Pool) -> dict[int, Taps]:
    return {axis: area_taps(x.shape[axis], size) for axis, size in enumerate(pool.window, 2)}


def _taps(x: Array, pool: Pool, outside: float) -> list[Array]:
    """For each position in the window, the pixels that stand there."""
    windows = windows_of(padded(x, pool.margins, outside), pool.window, pool.stride)
    return [windows[:, :, i, j] for i, j in itertools.product(*map(range, pool.window))]


def _counts(x: Array, pool: Pool) -> Array:
    """What each window's sum is divided by. Paddle assumes equal padding on both sides."""
    counts = []
    for size, taps, step, (before, after) in zip(
        x.shape[2:], pool.window, pool.stride, pool.margins, strict=True
    ):
        starts = np.arange(-before, size + after - taps + 1, step)
        low, high = (0, size) if pool.exclusive else (-before, size + before)
        counts.append((np.minimum(starts + taps, high) - np.maximum(starts, low)).clip(1))
    return np.outer(*counts).astype(x.dtype)
