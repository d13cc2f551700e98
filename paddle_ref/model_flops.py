"""``paddle.flops``: how many multiplications a model needs, counted as Paddle counts them."""

import contextlib
import math
from collections.abc import Callable, Mapping
from typing import Any

from paddle_ref import nn
from paddle_ref.core.errors import InvalidType
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.random import randn
from paddle_ref.eager.tensor import Tensor


def _convolution(layer: Any, x: Tensor, out: Tensor) -> int:
    taps = x.shape[1] // layer._groups * math.prod(layer._kernel_size)
    return out.size * (taps + (layer.bias is not None))


def _adaptive_mean(layer: Any, x: Tensor, out: Tensor) -> int:
    window = math.prod(old // new for old, new in zip(x.shape[2:], out.shape[2:], strict=True))
    return (window + 1) * out.size


_COUNTS: dict[type, Callable[[Any, Tensor, Tensor], int]] = {
    **dict.fromkeys([nn.Conv1D, nn.Conv2D, nn.Conv1DTranspose, nn.Conv2DTranspose], _convolution),
    **dict.fromkeys([nn.BatchNorm, nn.BatchNorm2D], lambda layer, x, out: 2 * x.size),
    **dict.fromkeys([nn.AvgPool1D, nn.AvgPool2D], lambda layer, x, out: out.size),
    **dict.fromkeys([nn.AdaptiveAvgPool1D, nn.AdaptiveAvgPool2D], _adaptive_mean),
    nn.LeakyReLU: lambda layer, x, out: x.size,
    nn.Linear: lambda layer, x, out: layer.weight.shape[0] * out.size,
}


def flops(
    net: nn.Layer,
    input_size: Any,
    custom_ops: Mapping[type, Callable[..., Any]] | None = None,
    print_detail: bool = False,
) -> int:
    """Print and return the number of multiplications for one input of the shape ``input_size``.

    Convolutions, linear layers, batch norms and mean pooling count. For another type of layer,
    ``custom_ops`` may hold a function ``(layer, inputs, output)`` that adds to ``layer.total_ops``.
    """
    if not isinstance(net, nn.Layer):
        raise InvalidType(f"flops: net must be a Layer, not {type(net).__name__}.")
    layers, custom = net.sublayers(include_self=True), custom_ops or {}
    counts = {layer: 0 for layer in layers if not layer.sublayers()}

    def count(layer: Any, inputs: Any, output: Any) -> None:
        if type(layer) in custom:
            layer.total_ops = 0
            custom[type(layer)](layer, inputs, output)
            counts[layer] += int(layer.total_ops)
            del layer.total_ops
        elif type(layer) in _COUNTS:
            counts[layer] += _COUNTS[type(layer)](layer, inputs[0], output)

    with contextlib.ExitStack() as undo, no_grad():
        for layer in layers:
            undo.callback(setattr, layer, "training", layer.training)
        for layer in counts:
            undo.callback(layer.register_forward_post_hook(count).remove)
        net.eval()(randn(input_size))
    sizes = {layer: sum(parameter.size for parameter in layer.parameters()) for layer in counts}
    if print_detail:
        print(f"{'Layer':<28}{'Params':>12}{'Flops':>16}")
        for layer, own in counts.items():
            print(f"{layer.full_name():<28}{sizes[layer]:>12}{own:>16}")
    print(f"Total Flops: {sum(counts.values())}     Total Params: {sum(sizes.values())}")
    return sum(counts.values())
