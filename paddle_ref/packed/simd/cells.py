"""The equations of ``kernels/rnn/cells.py``, on one vector of hidden units."""

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd.jit import inlined
from paddle_ref.packed.simd.vectors import (
    Four,
    Vector,
    if_less,
    load_first,
    low_bits_as_exponent,
    multiply_add,
    store_first,
    zeros,
)

LSTM, GRU, TANH, RELU = range(4)
MODES = {"LSTM": LSTM, "GRU": GRU, "RNN_TANH": TANH, "RNN_RELU": RELU}

_LOG2_E, _LN_2 = 1.4426950408889634, 0.6931471805599453
# Adding this rounds a float32 to a whole number n, and leaves n + 127 in its lowest bits.
_ROUNDER = 1.5 * 2**23 + 127


@inlined
def split_exp(x: Vector, low: float, high: float) -> tuple[Vector, Vector]:
    """Return ``power`` and ``rest`` such that ``exp(x) = power * (1 + rest)``. NaN stays NaN."""
    x = if_less(x, low, low, if_less(high, x, high, x))
    rounded = multiply_add(x, _LOG2_E, _ROUNDER)
    r = multiply_add(rounded - _ROUNDER, -_LN_2, x)  # at most ln(2) / 2, so six terms suffice
    series = multiply_add(multiply_add(r, 1 / 720, 1 / 120), r, 1 / 24)
    series = multiply_add(multiply_add(series, r, 1 / 6), r, 1 / 2)
    return low_bits_as_exponent(rounded), multiply_add(series, r * r, r)


@inlined
def exp_of_negative(x: Vector) -> Vector:
    """``exp(x)`` for ``x <= 0``. A result that is too small for a normal float32 becomes 0."""
    power, rest = split_exp(x, -87.0, 0.0)
    return if_less(x, -87.0, 0.0, multiply_add(power, rest, power))


@inlined
def sigmoid(x: Vector) -> Vector:
    power, rest = split_exp(0.0 - x, -87.0, 89.0)  # the upper end overflows, to give exactly 0
    return 1.0 / multiply_add(power, rest + 1.0, 1.0)


@inlined
def tanh(x: Vector) -> Vector:
    power, rest = split_exp(x + x, -20.0, 20.0)
    exp_minus_one = multiply_add(power, rest, power - 1.0)  # accurate also near zero
    return exp_minus_one / (exp_minus_one + 2.0)


@inlined
def step(
    mode: int, from_x: Four, from_h: Four, h: Vector, c: Vector
) -> tuple[Vector, Vector, Four]:
    """The new ``h``, the new ``c``, and the gates that backward needs."""
    first = from_x[0] + from_h[0]
    if mode == LSTM:
        i, f = sigmoid(first), sigmoid(from_x[1] + from_h[1])
        g, o = tanh(from_x[2] + from_h[2]), sigmoid(from_x[3] + from_h[3])
        c = f * c + i * g
        return o * tanh(c), c, (i, f, g, o)
    if mode == GRU:
        r, z = sigmoid(first), sigmoid(from_x[1] + from_h[1])
        n = tanh(from_x[2] + r * from_h[2])
        return n + z * (h - n), c, (r, z, n, from_h[2])
    h = tanh(first) if mode == TANH else if_less(first, 0.0, 0.0, first)
    return h, c, (h, h, h, h)


@inlined
def step_grad(
    mode: int, gates: Four, h: Vector, c: Vector, h_grad: Vector, c_grad: Vector
) -> tuple[Four, Four, Vector, Vector]:
    """The gradients of ``from_x``, of ``from_h``, of the old ``h`` and of the old ``c``."""
    if mode == LSTM:
        i, f, g, o = gates
        squashed = tanh(f * c + i * g)
        c_grad = c_grad + h_grad * o * (1.0 - squashed * squashed)
        grad = (
            c_grad * g * i * (1.0 - i),
            c_grad * c * f * (1.0 - f),
            c_grad * i * (1.0 - g * g),
            h_grad * squashed * o * (1.0 - o),
        )
        return grad, grad, zeros(), c_grad * f
    if mode == GRU:
        r, z, n, h_n = gates
        n_grad = h_grad * (1.0 - z) * (1.0 - n * n)
        r_grad = n_grad * h_n * r * (1.0 - r)
        z_grad = h_grad * (h - n) * z * (1.0 - z)
        from_x_grad = (r_grad, z_grad, n_grad, zeros())
        return from_x_grad, (r_grad, z_grad, n_grad * r, zeros()), h_grad * z, c_grad
    out = gates[0]
    slope = 1.0 - out * out if mode == TANH else if_less(0.0, out, 1.0, 0.0)
    grad = (h_grad * slope, zeros(), zeros(), zeros())
    return grad, grad, zeros(), c_grad


@inlined
def load_gates(array: Array, row: int, column: int, apart: int, gates: int, count: int) -> Four:
    """Load ``count`` lanes of each gate. The gates are ``apart`` columns from each other."""
    return (
        load_first(array, row, column, count),
        load_first(array, row, column + apart, count) if gates > 1 else zeros(),
        load_first(array, row, column + 2 * apart, count) if gates > 1 else zeros(),
        load_first(array, row, column + 3 * apart, count) if gates > 3 else zeros(),
    )


@inlined
def store_gates(
    array: Array, row: int, column: int, apart: int, gates: int, count: int, values: Four
) -> None:
    store_first(array, row, column, count, values[0])
    if gates > 1:
        store_first(array, row, column + apart, count, values[1])
        store_first(array, row, column + 2 * apart, count, values[2])
    if gates > 3:
        store_first(array, row, column + 3 * apart, count, values[3])


@inlined
def add_gates(a: Four, b: Four) -> Four:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]
