"""Normalization of each sample by itself, over groups of its channels."""

import math
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Call, Operand, lowers
from paddle_ref.kernels.normalization import layer_norm, layer_norm_grad
from paddle_ref.kernels.shapes import like_first

Gradients = tuple[Array, Array | None, Array | None]


@kernel(shape=like_first, error=[SUMS])
def group_norm(
    x: Array, weight: Array | None, bias: Array | None, *, groups: int, epsilon: float
) -> Array:
    """Layer normalization within each group. The weight and the bias belong to the channels."""
    out = layer_norm(_grouped(x, groups), None, None, axes=(2,), epsilon=epsilon).reshape(x.shape)
    out = out if weight is None else out * _along_channels(weight, x)
    return out if bias is None else out + _along_channels(bias, x)


@lowers(group_norm)
def _group_norm(
    op: str,
    x: Operand,
    scale: Operand | None,
    bias: Operand | None,
    *,
    epsilon: float = 1e-5,
    groups: int,
    data_format: str = "NCHW",
) -> Any:
    if x.ndim > 2 and not data_format.startswith("NC"):
        first = Call("transpose", x, perm=[0, x.ndim - 1, *range(1, x.ndim - 1)])
        out = Call(op, first, scale, bias, epsilon=epsilon, groups=groups)
        return Call("transpose", out, perm=[0, *range(2, x.ndim), 1])
    if (channels := _channels(op, x, scale, bias)) % checks.positive(op, "num_groups", groups):
        raise InvalidArgument(f"{op}: {channels} channels do not make {groups} groups.")
    return {"groups": groups, "epsilon": epsilon}


@gradient(group_norm)
def group_norm_grad(
    x: Array,
    weight: Array | None,
    bias: Array | None,
    out_grad: Array,
    *,
    groups: int,
    epsilon: float,
) -> Gradients:
    grad = out_grad if weight is None else out_grad * _along_channels(weight, x)
    x_grad, _, _ = layer_norm_grad(
        _grouped(x, groups), None, None, _grouped(grad, groups), axes=(2,), epsilon=epsilon
    )
    normal, others = (
        group_norm(x, None, None, groups=groups, epsilon=epsilon),
        (0, *range(2, x.ndim)),
    )
    return (
        x_grad.reshape(x.shape),
        None if weight is None else (out_grad * normal).sum(others),
        None if bias is None else out_grad.sum(others),
    )


@kernel(shape=like_first, error=[SUMS])
def instance_norm(x: Array, weight: Array | None, bias: Array | None, *, epsilon: float) -> Array:
    """Each channel is a group."""
    return group_norm(x, weight, bias, groups=x.shape[1], epsilon=epsilon)


@lowers(instance_norm)
def _instance_norm(
    op: str, x: Operand, scale: Operand | None, bias: Operand | None, *, epsilon: float = 1e-5
) -> Any:
    _channels(op, x, scale, bias)
    return {"epsilon": epsilon}


@gradient(instance_norm)
def instance_norm_grad(
    x: Array, weight: Array | None, bias: Array | None, out_grad: Array, *, epsilon: float
) -> Gradients:
    return group_norm_grad(x, weight, bias, out_grad, groups=x.shape[1], epsilon=epsilon)


def _channels(op: str, x: Operand, *vectors: Operand | None) -> int:
    if x.ndim < 2:
        raise InvalidArgument(f"{op}: x needs a batch and a channel axis, but is {list(x.shape)}.")
    for vector in filter(None, vectors):
        checks.require_shape(op, "the weight and the bias", vector, (x.shape[1],))
    return x.shape[1]


def _grouped(x: Array, groups: int) -> Array:
    return x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)


def _along_channels(vector: Array, x: Array) -> Array:
    return vector.reshape(-1, *[1] * (x.ndim - 2))
