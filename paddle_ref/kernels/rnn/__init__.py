"""The ``rnn`` op and its gradient, for every kind of cell.

``schedule`` orders the work, ``cells`` holds the equations, ``sweep`` runs one layer in one
direction, and ``stack`` joins the sweeps. A library replaces only the sweeps.
"""

from typing import Any

from paddle_ref.core.dtype import float32, float64
from paddle_ref.kernels.define import Array, gradient, kernel
from paddle_ref.kernels.rnn import stack, sweep
from paddle_ref.kernels.rnn.stack import Spec


@kernel([float32, float64], as_is=("lengths",), outputs=("out", "h", "c", "reserve"))
def rnn(
    x: Array, h0: Array | None, c0: Array | None, lengths: Array | None, *weights: Array, spec: Spec
) -> tuple[Any, ...]:
    """``x`` is (steps, batch, features). ``weights`` has W_ih, W_hh, b_ih, b_hh per sweep."""
    return stack.forward(sweep.forward, x, h0, c0, lengths, *weights, spec=spec)


@gradient(rnn)
def rnn_grad(
    x: Array,
    lengths: Array | None,
    reserve: Array,
    out_grad: Array | None,
    h_grad: Array | None,
    c_grad: Array | None,
    *weights: Array,
    spec: Spec,
    wanted: tuple[bool, ...],
) -> tuple[Any, ...]:
    tensors = (x, lengths, reserve, out_grad, h_grad, c_grad, *weights)
    return stack.backward(sweep.backward, *tensors, spec=spec, wanted=wanted)
