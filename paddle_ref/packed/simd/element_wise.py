"""Activations and optimizer updates in one pass over memory, where NumPy needs many."""

import math
from typing import Any

import numpy as np

from paddle_ref.kernels import error_function
from paddle_ref.kernels.define import Array, Shape
from paddle_ref.kernels.random import dropout_mask
from paddle_ref.packed.simd import team
from paddle_ref.packed.simd.cells import exp_of_negative
from paddle_ref.packed.simd.jit import entry_point, inlined
from paddle_ref.packed.simd.panels import aligned, as_operand
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import (
    Vector,
    if_less,
    load_first,
    multiply_add,
    square_root,
    store_first,
    zeros,
)

_, _ERFC = error_function.polynomials(is_double=False)
_SCALE, _OFFSET, _COEFFICIENTS = _ERFC.scale, _ERFC.offset, tuple(reversed(_ERFC.coefficients))
_SHIFT, _UNDERFLOWS = error_function.SHIFT, error_function.UNDERFLOWS


def _run(loop: Any, inputs: list[Array], results: int, *numbers: float) -> list[Array]:
    """Call ``loop`` with each array as one long row."""
    outputs = [aligned(*inputs[0].shape) for _ in range(results)]
    rows = [as_operand(each).reshape(1, -1) for each in [*inputs, *outputs]]

    def on_part(start: int, stop: int) -> None:
        loop(*(row[:, start:stop] for row in rows), *map(float, numbers))

    team.run_on_ranges(on_part, inputs[0].size, inputs[0].size)
    return outputs


@inlined
def _get(array: Array, at: int) -> Vector:
    return load_first(array, 0, at, array.size - at)


@inlined
def _set(array: Array, at: int, vector: Vector) -> None:
    store_first(array, 0, at, array.size - at, vector)


def relu_grad(out: Array, out_grad: Array) -> Array:
    return _run(_relu_grad, [out, out_grad], 1)[0]


@entry_point
def _relu_grad(out: Array, out_grad: Array, x_grad: Array) -> None:
    for at in range(0, out.size, LANES):
        _set(x_grad, at, _get(out_grad, at) * if_less(0.0, _get(out, at), 1.0, 0.0))


def dropout(x: Array, *, p: float, factor: float, shape: Shape, seed: int) -> tuple[Array, Array]:
    mask = dropout_mask(shape, p, seed)
    return dropout_grad(mask, x, factor=factor), mask


def dropout_grad(mask: Array, out_grad: Array, *, factor: float) -> Array:
    return _run(_masked, [out_grad, mask], 1, factor)[0]


@entry_point
def _masked(x: Array, mask: Array, out: Array, factor: float) -> None:
    """LLVM vectorizes this loop automatically."""
    for at in range(x.size):
        scaled = x[0, at] * np.float32(factor)
        out[0, at] = scaled if mask[0, at] else np.float32(0)


def gelu(x: Array, *, approximate: bool = False) -> Array:
    return _run(_gelu, [x], 1)[0]


@entry_point
def _gelu(x: Array, out: Array) -> None:
    for at in range(0, x.size, LANES):
        _set(out, at, _get(x, at) * _normal(_get(x, at))[0])


def gelu_grad(x: Array, out_grad: Array, *, approximate: bool) -> Array:
    return _run(_gelu_grad, [x, out_grad], 1)[0]


@entry_point
def _gelu_grad(x: Array, out_grad: Array, x_grad: Array) -> None:
    for at in range(0, x.size, LANES):
        below, density = _normal(_get(x, at))
        _set(x_grad, at, _get(out_grad, at) * multiply_add(_get(x, at), density, below))


@inlined
def _normal(x: Vector) -> tuple[Vector, Vector]:
    """The standard normal distribution function at ``x``, and its density at ``x``."""
    size = if_less(x, 0.0, 0.0 - x, x) * math.sqrt(0.5)
    t = 1.0 / (if_less(size, _UNDERFLOWS, size, _UNDERFLOWS) + _SHIFT)
    u, smooth = multiply_add(t, _SCALE, _OFFSET), zeros()
    for coefficient in _COEFFICIENTS:
        smooth = multiply_add(smooth, u, coefficient)
    bell = exp_of_negative(x * x * -0.5)
    tail = smooth * t * bell * 0.5
    return if_less(x, 0.0, tail, 1.0 - tail), bell * (1 / math.sqrt(2 * math.pi))


def momentum(
    param: Array,
    grad: Array,
    velocity: Array,
    *,
    learning_rate: float,
    mu: float,
    use_nesterov: bool,
) -> tuple[Array, ...]:
    return tuple(_run(_momentum, [param, grad, velocity], 2, learning_rate, mu, use_nesterov))


@entry_point
def _momentum(
    param: Array,
    grad: Array,
    velocity: Array,
    new_param: Array,
    new_velocity: Array,
    rate: float,
    mu: float,
    nesterov: float,
) -> None:
    for at in range(0, param.size, LANES):
        speed = mu * _get(velocity, at) + _get(grad, at)
        direction = _get(grad, at) + mu * speed if nesterov else speed
        _set(new_param, at, _get(param, at) - rate * direction)
        _set(new_velocity, at, speed)


def adamw(
    *arrays: Any,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    decay: float = 0.0,
) -> tuple[Array | None, ...]:
    *tensors, beta1_pow, beta2_pow, _ = arrays
    corrections = learning_rate / (1 - beta1_pow[0]), 1 - beta2_pow[0]
    results = _run(
        _adam, tensors, 3, 1 - learning_rate * decay, beta1, beta2, epsilon, *corrections
    )
    return *results, beta1_pow * beta1, beta2_pow * beta2, None


adam = adamw


@entry_point
def _adam(
    param: Array,
    grad: Array,
    moment1: Array,
    moment2: Array,
    new_param: Array,
    new_moment1: Array,
    new_moment2: Array,
    kept: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    rate: float,
    correction: float,
) -> None:
    for at in range(0, param.size, LANES):
        g = _get(grad, at)
        first = beta1 * _get(moment1, at) + (1 - beta1) * g
        second = beta2 * _get(moment2, at) + (1 - beta2) * g * g
        step = rate * first / (square_root(second / correction) + epsilon)
        _set(new_param, at, _get(param, at) * kept - step)
        _set(new_moment1, at, first)
        _set(new_moment2, at, second)
