"""Pooling: the largest or the mean value of each window of an image."""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import CHOOSING, SUMS
from paddle_ref.kernels.interpolation import Taps, area_taps, resample, resample_grad
from paddle_ref.kernels.lowering import Ints, Launch, Operand, lowers
from paddle_ref.kernels.windows import (
    Algorithm,
    Padding,
    add_windows,
    image_of,
    image_shape,
    margins_of,
    padded,
    pair,
    windows_of,
)


class Pool(NamedTuple):
    kind: str  # max or avg; or adaptive or adaptive_max, where `window` is the size of the result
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
    if pool.kind != "avg":
        return np.array(functools.reduce(np.maximum, _taps(x, pool, float(np.finfo(x.dtype).min))))
    return sum(_taps(x, pool, 0)) / window_counts(x, pool)


@gradient(pool2d, error=[SUMS, CHOOSING])
def pool2d_grad(x: Array, out: Array, out_grad: Array, *, pool: Pool) -> Array:
    if pool.kind == "adaptive":
        return resample_grad(out_grad, _adaptive_taps(x, pool), x.shape)
    windows = _windows(x, pool, np.nan)
    grads = np.empty(windows.shape, x.dtype, like=x)
    if pool.kind == "avg":
        grads[:] = (out_grad / window_counts(x, pool))[:, :, None, None]
    else:
        is_open = np.ones(out.shape, bool)  # in a tie, the first one gets the whole gradient
        for i, j in np.ndindex(windows.shape[2:4]):
            wins = is_open & (windows[:, :, i, j] == out)
            grads[:, :, i, j] = out_grad * wins
            is_open ^= wins
    if pool.kind == "adaptive_max":
        x_grad = np.zeros(x.shape, x.dtype, like=x)
        np.add.at(x_grad, _uneven_windows(x, pool), grads)
        return x_grad
    return add_windows(grads, x.shape[2:], pool.stride, pool.margins)


@kernel(outputs=("out", "mask"), layout=Layout.NCHW, error=[CHOOSING])
def max_pool2d_with_index(x: Array, *, pool: Pool) -> tuple[Array, Array]:
    """``mask`` says where in its image each maximum is, counted row by row."""
    numbers = np.arange(x.shape[2] * x.shape[3], dtype=np.int32).reshape(1, 1, *x.shape[2:])
    winners = np.argmax(_taps(x, pool, -np.inf), axis=0, keepdims=True)
    mask = np.take_along_axis(np.array(_taps(numbers, pool, -1)), winners, 0)[0]
    return pool2d(x, pool=pool), mask


@gradient(max_pool2d_with_index, error=[SUMS])
def max_pool2d_with_index_grad(x: Array, out: Array, out_grad: Array, *, pool: Pool) -> Array:
    return pool2d_grad(x, out, out_grad, pool=pool)


def _pooled_shape(x: Operand, *, data_format: str = "NCHW", **options: Any) -> Shape:
    layout, channels, image = image_of("pool2d", x.shape, data_format)
    pool = _pool("pool2d", image, **options)
    axes = zip(image, pool.window, pool.stride, pool.margins, strict=True)
    sizes = [(size + sum(pad) - taps) // step + 1 for size, taps, step, pad in axes]
    return image_shape(
        layout, x.shape[0], channels, pool.window if "adaptive" in pool.kind else sizes
    )


@lowers(pool2d, shape=_pooled_shape)
def _pool2d(
    op: str,
    x: Operand,
    *,
    kernel_size: Ints,
    pooling_type: Literal["max", "avg"],
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    padding_algorithm: Algorithm = "EXPLICIT",
    ceil_mode: bool = False,
    exclusive: bool = True,
    global_pooling: bool = False,
    adaptive: bool = False,
    data_format: str = "NCHW",
) -> Any:
    op = f"{'adaptive_' if adaptive else ''}{pooling_type}_pool2d"
    layout, _, image = image_of(op, x.shape, data_format)
    options = (global_pooling, adaptive, ceil_mode, pooling_type, padding_algorithm, exclusive)
    return Launch(
        {"pool": _pool(op, image, kernel_size, strides, paddings, *options)}, layout=layout
    )


@lowers(max_pool2d_with_index, shape=lambda x, **options: [_pooled_shape(x, **options)] * 2)
def _max_pool2d_with_index(
    op: str,
    x: Operand,
    *,
    kernel_size: Ints,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    global_pooling: bool = False,
    adaptive: bool = False,
    ceil_mode: bool = False,
) -> Any:
    layout, _, image = image_of(op, x.shape, "NCHW")
    pool = _pool(op, image, kernel_size, strides, paddings, global_pooling, adaptive, ceil_mode)
    return Launch({"pool": pool}, layout=layout)


def _pool(
    op: str,
    image: Shape,
    kernel_size: Ints,
    strides: Ints,
    paddings: Ints,
    global_pooling: bool,
    adaptive: bool,
    ceil_mode: bool,
    pooling_type: str = "max",
    padding_algorithm: str = "EXPLICIT",
    exclusive: bool = True,
) -> Pool:
    if global_pooling or adaptive:
        result = (1, 1) if global_pooling else pair(op, "output_size", kernel_size)
        if pooling_type == "avg":
            return Pool("adaptive", result)
        if image[0] % result[0] or image[1] % result[1]:
            return Pool("adaptive_max", result)
        window: Shape = image[0] // result[0], image[1] // result[1]
        return Pool("max", window, window)  # windows that tile the image are ordinary ones
    window, stride = pair(op, "kernel_size", kernel_size), pair(op, "stride", strides)
    margins, overhang = margins_of(op, paddings, padding_algorithm, image, window, stride), []
    for size, taps, step, (before, after) in zip(image, window, stride, margins, strict=True):
        spare = before + size + after - taps
        extra = -spare % step if (ceil_mode and padding_algorithm != "SAME") or spare < 0 else 0
        if spare + extra < 0:
            raise InvalidArgument(
                f"{op}: a {list(window)} window does not fit a {list(image)} image."
            )
        overhang.append(extra)
    return Pool(pooling_type, window, stride, margins, tuple(overhang), exclusive)


def _adaptive_taps(x: Array, pool: Pool) -> dict[int, Taps]:
    return {axis: area_taps(x.shape[axis], size) for axis, size in enumerate(pool.window, 2)}


def _taps(x: Array, pool: Pool, outside: float) -> list[Array]:
    """For each position in the window, the pixels that stand there."""
    windows = _windows(x, pool, outside)
    return [windows[:, :, i, j] for i, j in np.ndindex(windows.shape[2:4])]


def _windows(x: Array, pool: Pool, outside: float) -> Array:
    if pool.kind == "adaptive_max":
        return x[_uneven_windows(x, pool)]
    return windows_of(padded(x, pool.margins, outside), pool.window, pool.stride)


def _uneven_windows(x: Array, pool: Pool) -> tuple[Any, ...]:
    """An index for windows of different sizes. A smaller one repeats its first pixel."""
    taps = _adaptive_taps(x, pool).values()
    rows, columns = (np.where(shares > 0, pixels, pixels[0]) for pixels, shares in taps)
    return ..., rows[:, None, :, None], columns[:, None]


def window_counts(x: Array, pool: Pool) -> Array:
    """What each window's sum is divided by. Paddle assumes equal padding on both sides."""
    counts = []
    for size, taps, step, (before, after) in zip(
        x.shape[2:], pool.window, pool.stride, pool.margins, strict=True
    ):
        starts = np.arange(-before, size + after - taps + 1, step)
        low, high = (0, size) if pool.exclusive else (-before, size + before)
        counts.append((np.minimum(starts + taps, high) - np.maximum(starts, low)).clip(1))
    return np.outer(*counts).astype(x.dtype)
