"""Several ops in one, as the predictor's passes make them. They have no gradients.

Here each is simply its parts, one after another. The gain comes in a library that finishes each
sum while it is still in a register.
"""

import math
from typing import Any, NamedTuple

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.kernels import activation as smooth
from paddle_ref.kernels import gates
from paddle_ref.kernels.conv import (
    Window,
    checked_window,
    conv2d,
    conv2d_transpose,
    convolved_shape,
)
from paddle_ref.kernels.define import Array, Shape, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Ints, Launch, Operand, lowers
from paddle_ref.kernels.shapes import broadcast_shape, like_first
from paddle_ref.kernels.windows import Algorithm, image_of, image_shape


class Activation(NamedTuple):
    """What ends a fused op: ``scale * kind(x) + shift``."""

    kind: str = "identity"
    slope: float = 0.0  # of leaky_relu and hardsigmoid
    offset: float = 0.0  # of hardsigmoid
    scale: float = 1.0
    shift: float = 0.0


NO_ACTIVATION = Activation()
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


@kernel(layout=Layout.NCHW, error=[SUMS])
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


def _fused_shape(
    x: Operand, weight: Operand, bias: Any = None, residual: Any = None, **options: Any
) -> Shape:
    return broadcast_shape(
        convolved_shape(x, weight, **options), residual.shape if residual else ()
    )


@lowers(fused_conv2d, shape=_fused_shape)
def _fused_conv2d(
    op: str,
    x: Operand,
    weight: Operand,
    bias: Operand | None = None,
    residual: Operand | None = None,
    *,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    padding_algorithm: Algorithm = "EXPLICIT",
    dilations: Ints = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    activation: Activation = NO_ACTIVATION,
) -> Any:
    """``activation(conv2d(x, weight) + bias + residual)``. The residual is an image."""
    options = (strides, paddings, padding_algorithm, dilations, groups)
    layout, window = checked_window(op, x.shape, weight.shape, data_format, *options)
    if bias:
        checks.require_shape(op, "bias", bias, weight.shape[:1])
    if residual:
        batch, filters, *sizes = window.result_shape(
            (x.shape[0], 0, *image_of(op, x.shape, layout)[2]), weight.shape
        )
        checks.broadcast(
            op,
            image_shape(layout, batch, filters, sizes),
            checks.require_rank(op, "residual", residual, layout),
        )
    return Launch(
        {"window": window, "activation": activation},
        [x, weight, bias, residual],
        layout,
        images=(0, 3),
    )


@kernel(layout=Layout.NCHW, error=[SUMS])
def fused_conv2d_transpose(
    x: Array, weight: Array, bias: Array | None, *, activation: Activation
) -> Array:
    """The stride is the size of the filters, so each pixel becomes a patch of its own."""
    taps = weight.shape[2:]
    size = x.shape[2] * taps[0], x.shape[3] * taps[1]
    out = conv2d_transpose(x, weight, size=size, window=Window.side_by_side(taps))
    return activated(out if bias is None else out + bias[:, None, None], activation)


def _patches_shape(x: Operand, weight: Operand, *_: Any, **__: Any) -> Shape:
    return x.shape[0], weight.shape[1], x.shape[2] * weight.shape[2], x.shape[3] * weight.shape[3]


@lowers(fused_conv2d_transpose, shape=_patches_shape)
def _fused_conv2d_transpose(
    op: str,
    x: Operand,
    weight: Operand,
    bias: Operand | None = None,
    *,
    activation: Activation = NO_ACTIVATION,
) -> Any:
    channels, filters, *_ = checks.require_rank(op, "weight", weight, ["in", "out", "H", "W"])
    if checks.require_rank(op, "x", x, Layout.NCHW)[1] != channels:
        raise InvalidArgument(
            f"{op}: x of shape {list(x.shape)} does not have {channels} channels."
        )
    if bias:
        checks.require_shape(op, "bias", bias, (filters,))
    return Launch({"activation": activation}, [x, weight, bias], Layout.NCHW)


@kernel(error=[SUMS])
def fc(
    x: Array, weight: Array, bias: Array | None, *, leading: int, activation: Activation
) -> Array:
    """The first ``leading`` axes of ``x`` count its rows, and the others make up each row."""
    out = x.reshape(math.prod(x.shape[:leading]), len(weight)) @ weight
    out = activated(out if bias is None else out + bias, activation)
    return out.reshape(*x.shape[:leading], weight.shape[1])


@lowers(
    fc,
    shape=lambda x, weight, *_, in_num_col_dims, **__: (
        *x.shape[:in_num_col_dims],
        weight.shape[1],
    ),
)
def _fc(
    op: str,
    x: Operand,
    weight: Operand,
    bias: Operand | None = None,
    *,
    in_num_col_dims: int = 1,
    activation: Activation = NO_ACTIVATION,
) -> Any:
    depth, width = checks.require_rank(op, "weight", weight, ["in", "out"])
    if math.prod(x.shape[in_num_col_dims:]) != depth:
        raise InvalidArgument(
            f"{op}: x of shape {list(x.shape)} does not have rows of {depth} values."
        )
    if bias:
        checks.require_shape(op, "bias", bias, (width,))
    return Launch({"leading": in_num_col_dims, "activation": activation}, [x, weight, bias])


@kernel(layout=Layout.NCHW, shape=like_first, error=[SUMS])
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


@lowers(squeeze_excitation_block)
def _squeeze_excitation_block(
    op: str,
    x: Operand,
    first_weight: Operand,
    first_bias: Operand | None,
    second_weight: Operand,
    second_bias: Operand | None,
    *,
    first: Activation = NO_ACTIVATION,
    second: Activation = NO_ACTIVATION,
) -> Any:
    channels = checks.require_rank(op, "x", x, Layout.NCHW)[1]
    squeezed = checks.require_rank(op, "weight", first_weight, ["out", "in", "1", "1"])[0]
    weights = first_weight, first_bias, second_weight, second_bias
    shapes = (squeezed, channels, 1, 1), (squeezed,), (channels, squeezed, 1, 1), (channels,)
    for name, weight, shape in zip(["weight", "bias"] * 2, weights, shapes, strict=True):
        if weight:
            checks.require_shape(op, name, weight, shape)
    return Launch({"first": first, "second": second}, layout=Layout.NCHW)


def activated(x: Array, activation: Activation) -> Array:
    return ACTIVATIONS[activation.kind](x, activation) * activation.scale + activation.shift
