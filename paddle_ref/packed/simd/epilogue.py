"""The activations of ``kernels/fused.py``, on one vector of finished sums."""

from paddle_ref.kernels.fused import ACTIVATIONS, Activation
from paddle_ref.packed.simd.cells import sigmoid, tanh
from paddle_ref.packed.simd.jit import inlined
from paddle_ref.packed.simd.vectors import Vector, if_less, multiply_add

IDENTITY, RELU, RELU6, LEAKY_RELU, HARDSIGMOID, HARDSWISH, SIGMOID, SWISH, TANH = range(9)
_NUMBERS = {kind: number for number, kind in enumerate(ACTIVATIONS)}  # in the same order

Epilogue = tuple[float, float, float, float, float]


def as_numbers(activation: Activation) -> Epilogue:
    """Encode an activation as a tuple of floats, which is the cheapest argument to pass."""
    kind, slope, offset, scale, shift = activation
    return float(_NUMBERS[kind]), float(slope), float(offset), float(scale), float(shift)


NO_EPILOGUE = as_numbers(Activation())


@inlined
def activated(x: Vector, epilogue: Epilogue) -> Vector:
    number, slope, offset, scale, shift = epilogue
    kind = int(number)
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
