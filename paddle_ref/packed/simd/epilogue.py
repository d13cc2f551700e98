"""What happens to finished sums: the residual, the bias, and the activations of
``kernels/fused.py``.
"""

from paddle_ref.kernels.define import Array
from paddle_ref.kernels.fused import ACTIVATIONS, Activation
from paddle_ref.packed.simd.cells import sigmoid, tanh
from paddle_ref.packed.simd.jit import inlined
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import (
    Vector,
    if_less,
    load,
    load_first,
    multiply_add,
    store,
    store_first,
    zeros,
)

IDENTITY, RELU, RELU6, LEAKY_RELU, HARDSIGMOID, HARDSWISH, SIGMOID, SWISH, TANH = range(9)
_NUMBERS = {kind: number for number, kind in enumerate(ACTIVATIONS)}  # in the same order

Epilogue = tuple[float, float, float, float, float]
# Where a tile is stored: the image's index, the offset, the rows, the lanes, and the row stride.
Target = tuple[int, int, int, int, int]


def as_numbers(activation: Activation) -> Epilogue:
    """Encode an activation as a tuple of floats, which is the cheapest argument to pass."""
    kind, slope, offset, scale, shift = activation
    return float(_NUMBERS[kind]), float(slope), float(offset), float(scale), float(shift)


NO_EPILOGUE = as_numbers(Activation())


@inlined
def add_to_tile(tile: Array, source: Array, target: Target) -> None:
    image, at, rows, lanes, block = target
    for offset in range(0, lanes, LANES):
        for row in range(rows):
            extra = load_first(source, image, at + row * block + offset, lanes - offset)
            store(tile, row, offset, load(tile, row, offset) + extra)


@inlined
def finish_tile(
    tile: Array, out: Array, target: Target, bias: Array, left: int, epilogue: Epilogue
) -> None:
    """Add the bias from its column ``left`` on, apply the activation, and store the tile."""
    kind = int(epilogue[0])
    if kind == IDENTITY:  # with a constant, each copy of the loop keeps only its own activation
        _finish(IDENTITY, tile, out, target, bias, left, epilogue)
    elif kind == RELU:
        _finish(RELU, tile, out, target, bias, left, epilogue)
    elif kind == HARDSWISH:
        _finish(HARDSWISH, tile, out, target, bias, left, epilogue)
    else:
        _finish(kind, tile, out, target, bias, left, epilogue)


@inlined
def _finish(
    kind: int, tile: Array, out: Array, target: Target, bias: Array, left: int, epilogue: Epilogue
) -> None:
    image, at, rows, lanes, block = target
    for offset in range(0, lanes, LANES):
        shift = load_first(bias, 0, left + offset, lanes - offset) if len(bias) else zeros()
        for row in range(rows):
            sums = _activated_as(kind, load(tile, row, offset) + shift, epilogue)
            store_first(out, image, at + row * block + offset, lanes - offset, sums)


@inlined
def activated(x: Vector, epilogue: Epilogue) -> Vector:
    return _activated_as(int(epilogue[0]), x, epilogue)


@inlined
def _activated_as(kind: int, x: Vector, epilogue: Epilogue) -> Vector:
    _, slope, offset, scale, shift = epilogue
    if kind == RELU:
        x = if_less(x, 0.0, 0.0, x)
    elif kind == HARDSWISH:
        x = x * _clipped(multiply_add(x, 1 / 6, 0.5), 1.0)
    elif kind != IDENTITY:
        x = _rarer(x, kind, slope, offset)
    return multiply_add(x, scale, shift)


@inlined
def _rarer(x: Vector, kind: int, slope: float, offset: float) -> Vector:
    if kind == RELU6:
        return _clipped(x, 6.0)
    if kind == LEAKY_RELU:
        return if_less(0.0, x, x, x * slope)
    if kind == HARDSIGMOID:
        return _clipped(multiply_add(x, slope, offset), 1.0)
    if kind == TANH:
        return tanh(x)
    gate = sigmoid(x)
    return gate * x if kind == SWISH else gate


@inlined
def _clipped(x: Vector, top: float) -> Vector:
    """Between 0 and ``top``. NaN stays NaN."""
    x = if_less(x, 0.0, 0.0, x)
    return if_less(top, x, top, x)
