"""Normalization."""

import math
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.execute import write_back
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import full_like
from paddle_ref.eager.tensor import Tensor, shape_of

_FORMATS = ["NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC"]


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """In training, this also updates ``running_mean`` and ``running_var``."""
    op = "batch_norm"
    if len(shape_of(op, x)) < 2:
        raise InvalidArgument(f"{op}: x needs a batch and a channel axis, but is {x.shape}.")
    axis = 1 if checks.one_of(op, "data_format", data_format, _FORMATS)[1] == "C" else x.ndim - 1
    weight = full_like(running_mean, 1) if weight is None else weight
    bias = full_like(running_mean, 0) if bias is None else bias
    per_channel = {"weight": weight, "bias": bias, "mean": running_mean, "variance": running_var}
    for label, tensor in per_channel.items():
        if shape_of(op, tensor) != (x.shape[axis],):
            raise InvalidArgument(
                f"{op}: x of shape {x.shape} has {x.shape[axis]} channels in {data_format}, "
                f"but {label} has the shape {tensor.shape}."
            )
    uses_batch = bool(training if use_global_stats is None else not use_global_stats)
    if uses_batch and x.size == x.shape[axis]:  # one value has no variance; Paddle passes it on
        return x.clone()
    attrs = {"axis": axis, "training": uses_batch, "momentum": momentum, "epsilon": epsilon}
    out, _, _, new_mean, new_variance = apply(op, x, *per_channel.values(), **attrs)
    if uses_batch and x.size:
        write_back(running_mean._dense, new_mean._dense)
        write_back(running_var._dense, new_variance._dense)
    return out


def layer_norm(
    x: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    epsilon: float = 1e-5,
    name: str | None = None,
) -> Tensor:
    op = "layer_norm"
    features = checks.integers(op, "normalized_shape", normalized_shape)
    if not features or shape_of(op, x)[-len(features) :] != features:
        raise InvalidArgument(f"{op}: the shape {x.shape} does not end in {list(features)}.")
    for tensor in (weight, bias):
        if tensor is not None and math.prod(shape_of(op, tensor)) != math.prod(features):
            raise InvalidArgument(
                f"{op}: a weight of shape {tensor.shape} is not {list(features)}."
            )
    axes = tuple(range(x.ndim - len(features), x.ndim))
    return apply(op, x, weight, bias, axes=axes, epsilon=epsilon)
