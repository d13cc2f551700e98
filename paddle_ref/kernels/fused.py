"""Several ops in one, as the predictor's passes make them. They have no gradients.

Here each is simply its parts, one after another. The gain comes in a library that finishes each
sum while it is still in a register.
"""

import math
from typing import NamedTuple

from paddle_ref.core.layout import Layout
from paddle_ref.kernels import activation as smooth
from paddle_ref.kernels import gates
from paddle_ref.kernels.conv import Window, conv2d, conv2d_transpose
from paddle_ref.kernels.define import Array, kernel


class Activation(NamedTuple):
    """What ends a fused op: ``scale * kind(x) + shift``."""

    kind: str = "identity"
    slope: float = 0.0  # of leaky_relu and hardsigmoid
    offset: float = 0.0  # of hardsigmoid
    scale: float = 1.0
    shift: float = 0.0


ACTIVATIONS = {
    "identity": lambda x, _: x,
    "relu": lambda x, _: smooth.relu(x),
    "relu6": lambda x, _: gates.relu6(x),
    "leaky_relu": lambda x, a: gates.leaky_relu(x, slope=a.slope),
    "hardsigmoid": lambda x, a: gates.hardsigmoid(x, slope=a.slope, offset=a.offset),
    "hardswish": lambda x, _: gates.hardswish(x),
    "sigmoid": lambda x, _: smooth.sigmoid(x),
    "swish": lambda x, _: gates.silu(x),
    "tanh": lambda x, _: smooth.tanh(x),
}


@kernel(layout=Layout.NCHW)
def fused_conv2d(
    x: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    *,
    window: Window,
    activation: Activation,
) -> Array:
    out = conv2d(x, weight, **window._asdict())
    out = out if bias is None else out + bias[:, None, None]
    return activated(out if residual is None else out + residual, activation)


@kernel(layout=Layout.NCHW)
def fused_conv2d_transpose(
    x: Array, weight: Array, bias: Array | None, *, activation: Activation
) -> Array:
    """The stride is the size of the filters, so each pixel becomes a patch of its own."""
    taps = weight.shape[2:]
    size = x.shape[2] * taps[0], x.shape[3] * taps[1]
    out = conv2d_transpose(x, weight, size=size, window=Window.side_by_side(taps))
    return activated(out if bias is None else out + bias[:, None, None], activation)


@kernel()
def fc(
    x: Array, weight: Array, bias: Array | None, *, leading: int, activation: Activation
) -> Array:
    """The first ``leading`` axes of ``x`` count its rows, and the others make up each row."""
    out = x.reshape(math.prod(x.shape[:leading]), len(weight)) @ weight
    out = activated(out if bias is None else out + bias, activation)
    return out.reshape(*x.shape[:leading], weight.shape[1])


@kernel(layout=Layout.NCHW)
def squeeze_excitation_block(
    x: Array,
    first_weight: Array,
    first_bias: Array | None,
    second_weight: Array,
    second_bias: Array | None,
    *,
    first: Activation,
    second: Activation,
) -> Array:
    """Two 1 by 1 convolutions turn the means of the channels into a factor for each."""
    means = x.mean((2, 3))
    squeezed = fc(means, first_weight[:, :, 0, 0].T, first_bias, leading=1, activation=first)
    gates = fc(squeezed, second_weight[:, :, 0, 0].T, second_bias, leading=1, activation=second)
    return x * gates[:, :, None, None]


def activated(x: Array, activation: Activation) -> Array:
    return ACTIVATIONS[activation.kind](x, activation) * activation.scale + activation.shift
