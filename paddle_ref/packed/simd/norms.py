"""Batch norm, layer norm and softmax. Each row is finished while it is still in cache."""

import functools
import math

import numpy as np

from paddle_ref.kernels.define import Array, Shape
from paddle_ref.kernels.normalization import moved_towards
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.cells import exp_of_negative
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.panels import aligned, as_operand
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import (
    Vector,
    first_lanes,
    load_first,
    multiply_add,
    store_first,
    sum_of_lanes,
    zeros,
)

RUN = 32 * LANES  # we sum this many elements in float32, and add those sums in float64


def batch_norm(
    x: Array,
    weight: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    axis: int,
    training: bool,
    momentum: float,
    epsilon: float,
) -> tuple[Array, ...]:
    rows, out = _rows(x, x.shape[axis + 1 :]), aligned(*x.shape)
    by_channel = np.array([weight, bias, mean, variance], np.float32)
    loop = functools.partial(_batch_norm, rows, by_channel, out.reshape(rows.shape), float(epsilon))
    team.run_on_ranges(loop, len(weight), x.size)
    used_mean, used_variance = by_channel[2].copy(), by_channel[3].copy()
    new_mean = moved_towards(mean, used_mean, momentum)
    new_variance = moved_towards(variance, used_variance, momentum)
    return out, used_mean, used_variance, new_mean, new_variance


@entry_point
def _batch_norm(
    x: Array, by_channel: Array, out: Array, epsilon: float, first: int, last: int
) -> None:
    """Read the weights and biases in ``by_channel``, and write the means and variances there."""
    channels, width = by_channel.shape[1], x.shape[1]
    for channel in range(first, last):
        rows = range(channel, len(x), channels)
        mean, variance = _moments(x, rows)
        by_channel[2, channel], by_channel[3, channel] = mean, variance
        factor, bias = (
            by_channel[0, channel] / math.sqrt(variance + epsilon),
            by_channel[1, channel],
        )
        for row in rows:
            for at in range(0, width, LANES):
                store_first(
                    out, row, at, width - at, multiply_add(_centred(x, row, at, mean), factor, bias)
                )


def batch_norm_grad(
    x: Array,
    weight: Array,
    mean: Array,
    variance: Array,
    out_grad: Array,
    *,
    axis: int,
    training: bool,
    epsilon: float,
) -> tuple[Array, Array, Array]:
    rows, grad = (_rows(each, x.shape[axis + 1 :]) for each in (x, out_grad))
    by_channel, x_grad = np.array([weight, mean, variance], np.float32), aligned(*x.shape)
    arguments = rows, grad, by_channel, x_grad.reshape(rows.shape), float(epsilon)
    team.run_on_ranges(functools.partial(_batch_norm_grad, *arguments), len(weight), x.size)
    return x_grad, by_channel[1].copy(), by_channel[2].copy()


@entry_point
def _batch_norm_grad(
    x: Array, grad: Array, by_channel: Array, out: Array, epsilon: float, first: int, last: int
) -> None:
    """It overwrites the means and variances in ``by_channel`` with the gradients of the weights and
    biases.
    """
    for channel in range(first, last):
        rows, mean = range(channel, len(x), by_channel.shape[1]), by_channel[1, channel]
        inverse_std = 1 / math.sqrt(by_channel[2, channel] + epsilon)
        factor = by_channel[0, channel] * inverse_std
        total, slope = _input_grad(x, grad, rows, mean, inverse_std, factor, out)
        by_channel[1, channel], by_channel[2, channel] = slope * inverse_std, total


def layer_norm(
    x: Array, weight: Array | None, bias: Array | None, *, axes: Shape, epsilon: float
) -> Array:
    rows, out = _rows(x, x.shape[axes[0] :]), aligned(*x.shape)
    _layer_norm(rows, _affine(weight, bias, rows), out.reshape(rows.shape), float(epsilon))
    return out


@entry_point
def _layer_norm(x: Array, affine: Array, out: Array, epsilon: float) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        mean, variance = _moments(x, range(row, row + 1))
        for at in range(0, width, LANES):
            normal = _centred(x, row, at, mean) * (1 / math.sqrt(variance + epsilon))
            weight, bias = (
                load_first(affine, 0, at, width - at),
                load_first(affine, 1, at, width - at),
            )
            store_first(out, row, at, width - at, multiply_add(normal, weight, bias))


def layer_norm_grad(
    x: Array,
    weight: Array | None,
    bias: Array | None,
    out_grad: Array,
    *,
    axes: Shape,
    epsilon: float,
) -> tuple[Array, Array | None, Array | None]:
    rows, grad = (_rows(each, x.shape[axes[0] :]) for each in (x, out_grad))
    # One row of sums for every few rows of `x`, which NumPy then adds up without much rounding.
    x_grad, sums = aligned(*x.shape), np.zeros((2, -(-len(rows) // 64), rows.shape[1]), np.float32)
    _layer_norm_grad(
        rows, grad, _affine(weight, None, rows), x_grad.reshape(rows.shape), *sums, float(epsilon)
    )
    return (
        x_grad,
        None if weight is None else sums[0].sum(axis=0).reshape(weight.shape),
        None if bias is None else sums[1].sum(axis=0).reshape(bias.shape),
    )


@entry_point
def _layer_norm_grad(
    x: Array,
    grad: Array,
    affine: Array,
    out: Array,
    weight_sums: Array,
    bias_sums: Array,
    epsilon: float,
) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        mean, variance = _moments(x, range(row, row + 1))
        inverse_std = 1 / math.sqrt(variance + epsilon)
        for at in range(0, width, LANES):
            given, normal = (
                load_first(grad, row, at, width - at),
                _centred(x, row, at, mean) * inverse_std,
            )
            _add_to(weight_sums, row // 64, at, given * normal)
            _add_to(bias_sums, row // 64, at, given)
            store_first(out, row, at, width - at, given * load_first(affine, 0, at, width - at))
        _input_grad(x, out, range(row, row + 1), mean, inverse_std, inverse_std, out)


@inlined
def _input_grad(
    x: Array, grad: Array, rows: range, mean: float, inverse_std: float, factor: float, out: Array
) -> tuple[float, float]:
    """Write the gradient of rows that were normalized together, multiplied by ``factor``.

    Returns the sums of ``grad`` and of ``grad * (x - mean)``. ``out`` may be ``grad`` itself.
    """
    total, slope = _sums(grad, 0.0, x, mean, rows)
    width, count = x.shape[1], len(rows) * x.shape[1]
    for row in rows:
        for at in range(0, width, LANES):
            centred, given = _centred(x, row, at, mean), load_first(grad, row, at, width - at)
            moved = multiply_add(centred, slope * inverse_std**2 / count, total / count)
            store_first(out, row, at, width - at, (given - moved) * factor)
    return total, slope


def softmax(x: Array, *, axis: int) -> Array:
    rows, out = _rows(x, x.shape[-1:]), aligned(*x.shape)
    _softmax(rows, rows.max(axis=1), out.reshape(rows.shape))
    return out


@entry_point
def _softmax(x: Array, largest: Array, out: Array) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        for at in range(0, width, LANES):
            store_first(
                out, row, at, width - at, exp_of_negative(_centred(x, row, at, largest[row]))
            )
        factor = 1 / _sums(out, 0.0, out, 0.0, range(row, row + 1))[0]
        for at in range(0, width, LANES):
            store_first(out, row, at, width - at, load_first(out, row, at, width - at) * factor)


def _rows(x: Array, inner: Shape) -> Array:
    return as_operand(x).reshape(-1, math.prod(inner))


def _affine(weight: Array | None, bias: Array | None, rows: Array) -> Array:
    affine = np.empty((2, rows.shape[1]), np.float32)
    affine[0], affine[1] = (
        1 if weight is None else weight.ravel(),
        0 if bias is None else bias.ravel(),
    )
    return affine


@inlined
def _add_to(sums: Array, row: int, at: int, vector: Vector) -> None:
    count = sums.shape[1] - at
    store_first(sums, row, at, count, load_first(sums, row, at, count) + vector)


@inlined
def _centred(x: Array, row: int, at: int, mean: float) -> Vector:
    """Load a vector and subtract the mean. The lanes beyond the end of the row are zero."""
    return first_lanes(load_first(x, row, at, x.shape[1] - at) - mean, x.shape[1] - at)


@inlined
def _sums(a: Array, a_mean: float, b: Array, b_mean: float, rows: range) -> tuple[float, float]:
    """Over these rows, the sums of ``a - a_mean`` and of ``(a - a_mean) * (b - b_mean)``."""
    total = products = 0.0
    for row in rows:
        for start in range(0, a.shape[1], RUN):
            some, some_products = zeros(), zeros()
            for at in range(start, min(start + RUN, a.shape[1]), LANES):
                values = _centred(a, row, at, a_mean)
                some, some_products = (
                    some + values,
                    multiply_add(values, _centred(b, row, at, b_mean), some_products),
                )
            total, products = total + sum_of_lanes(some), products + sum_of_lanes(some_products)
    return total, products


@inlined
def _moments(x: Array, rows: range) -> tuple[float, float]:
    """Compute the mean first. A variance from raw squares would lose digits to cancellation."""
    count = len(rows) * x.shape[1]
    mean = _sums(x, 0.0, x, 0.0, rows)[0] / count
    return mean, _sums(x, mean, x, mean, rows)[1] / count
