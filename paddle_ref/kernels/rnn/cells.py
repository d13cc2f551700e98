"""The equations of one step, and of its gradient, for each kind of cell.

A step gets ``from_x = x @ W_ih.T + b_ih`` and ``from_h = h @ W_hh.T + b_hh``, and returns the new
``h``, the new ``c`` and the gates that backward will need. Only an LSTM has a ``c``; for the
others it has no columns.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.activation import relu, sigmoid
from paddle_ref.kernels.define import Array

Step = tuple[Array, Array, Array]
StepGrad = tuple[Array, Array, Array | int, Array]  # of from_x, from_h, the old h and the old c


def lstm(from_x: Array, from_h: Array, h: Array, c: Array) -> Step:
    i, f, g, o = _split(from_x + from_h, 4)
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    c = f * c + i * g
    return o * np.tanh(c), c, np.hstack([i, f, g, o])


def lstm_grad(gates: Array, h: Array, c: Array, h_grad: Array, c_grad: Array) -> StepGrad:
    i, f, g, o = _split(gates, 4)
    squashed = np.tanh(f * c + i * g)
    c_grad = c_grad + h_grad * o * (1 - squashed * squashed)
    grad = np.hstack(
        [
            c_grad * g * i * (1 - i),
            c_grad * c * f * (1 - f),
            c_grad * i * (1 - g * g),
            h_grad * squashed * o * (1 - o),
        ]
    )
    return grad, grad, 0, c_grad * f


def gru(from_x: Array, from_h: Array, h: Array, c: Array) -> Step:
    (x_r, x_z, x_n), (h_r, h_z, h_n) = _split(from_x, 3), _split(from_h, 3)
    r, z = sigmoid(x_r + h_r), sigmoid(x_z + h_z)
    n = np.tanh(x_n + r * h_n)
    return n + z * (h - n), c, np.hstack([r, z, n, h_n])


def gru_grad(gates: Array, h: Array, c: Array, h_grad: Array, c_grad: Array) -> StepGrad:
    r, z, n, h_n = _split(gates, 4)
    n_grad = h_grad * (1 - z) * (1 - n * n)
    r_grad = n_grad * h_n * r * (1 - r)
    z_grad = h_grad * (h - n) * z * (1 - z)
    from_x_grad = np.hstack([r_grad, z_grad, n_grad])
    return from_x_grad, np.hstack([r_grad, z_grad, n_grad * r]), h_grad * z, c_grad


def tanh_cell(from_x: Array, from_h: Array, h: Array, c: Array) -> Step:
    h = np.tanh(from_x + from_h)
    return h, c, h


def tanh_cell_grad(gates: Array, h: Array, c: Array, h_grad: Array, c_grad: Array) -> StepGrad:
    grad = h_grad * (1 - gates * gates)
    return grad, grad, 0, c_grad


def relu_cell(from_x: Array, from_h: Array, h: Array, c: Array) -> Step:
    h = relu(from_x + from_h)
    return h, c, h


def relu_cell_grad(gates: Array, h: Array, c: Array, h_grad: Array, c_grad: Array) -> StepGrad:
    grad = h_grad * (gates > 0)
    return grad, grad, 0, c_grad


class Cell(NamedTuple):
    step: Callable[..., Step]
    step_grad: Callable[..., StepGrad]
    gates: int  # the height of a weight, in units of the hidden size
    saved: int  # the width of what a step saves, likewise
    has_c: bool = False


CELLS = {
    "LSTM": Cell(lstm, lstm_grad, gates=4, saved=4, has_c=True),
    "GRU": Cell(gru, gru_grad, gates=3, saved=4),
    "RNN_TANH": Cell(tanh_cell, tanh_cell_grad, gates=1, saved=1),
    "RNN_RELU": Cell(relu_cell, relu_cell_grad, gates=1, saved=1),
}


def _split(rows: Array, count: int) -> Array:
    return rows.reshape(len(rows), count, -1).swapaxes(0, 1)
