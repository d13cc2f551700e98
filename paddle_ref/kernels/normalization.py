"""Normalization: over the batch for each channel, or over the features for each sample."""

import math
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Call, Launch, Operand, lowers
from paddle_ref.kernels.shapes import like_first

_STATISTICS = ("batch_mean", "batch_variance", "new_mean", "new_variance")


@kernel(
    as_is=("mean", "variance"),
    wide=("weight", "bias", *_STATISTICS),
    outputs=("out", *_STATISTICS),
    shape=like_first,
    error=[SUMS],
)
def batch_norm(
    x: Array,
    weight: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    axis: int,
    training: bool,
    momentum: float,
    epsilon: float,
) -> tuple[Array, Array, Array, Array | None, Array | None]:
    """Training uses the batch's statistics, and moves the running ones towards them."""
    channels = _by_channel(x, axis)
    used_mean = _mean(channels) if training else mean.astype(x.dtype)
    out = channels - used_mean[:, None]
    used_variance = _mean_product(out, out) if training else variance.astype(x.dtype)
    out *= (weight / np.sqrt(used_variance + epsilon))[:, None]
    out += bias[:, None]
    if not training:
        return out.reshape(x.shape), used_mean, used_variance, None, None
    new_mean = moved_towards(mean, used_mean, momentum)
    new_variance = moved_towards(variance, used_variance, momentum)
    return out.reshape(x.shape), used_mean, used_variance, new_mean, new_variance


def moved_towards(running: Array, of_batch: Array, momentum: float) -> Array:
    """The new value of a running mean or variance."""
    momentum = float(np.float32(momentum))  # as Paddle holds it
    return momentum * running + (1 - momentum) * of_batch


@lowers(batch_norm)
def _batch_norm(
    op: str,
    x: Operand,
    mean: Operand,
    variance: Operand,
    scale: Operand | None = None,
    bias: Operand | None = None,
    *,
    is_test: bool = True,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
) -> Any:
    if x.ndim < 2:
        raise InvalidArgument(f"{op}: x needs a batch and a channel axis, but is {list(x.shape)}.")
    axis = 1 if data_format.startswith("NC") else x.ndim - 1
    for name, each in {"weight": scale, "bias": bias, "mean": mean, "variance": variance}.items():
        if each and each.shape != (x.shape[axis],):
            raise InvalidArgument(
                f"{op}: x of shape {list(x.shape)} has {x.shape[axis]} channels in {data_format}, "
                f"but {name} has the shape {list(each.shape)}."
            )
    training = not use_global_stats and (trainable_statistics or not is_test)
    attrs = {"axis": axis, "training": training, "momentum": momentum, "epsilon": epsilon}
    affine = scale or Call("full_like", mean, value=1), bias or Call("full_like", mean, value=0)
    return Launch(attrs, [x, *affine, mean, variance])


def _statistics(x: Array, *, axis: int, training: bool, **_: Any) -> dict[str, Array]:
    if not training:
        return {}
    mean = _mean(channels := _by_channel(x, axis))
    centred = channels - mean[:, None]
    return {"batch_mean": mean, "batch_variance": _mean_product(centred, centred)}


@gradient(batch_norm, recompute=_statistics)
def batch_norm_grad(
    x: Array,
    weight: Array,
    batch_mean: Array,
    batch_variance: Array,
    out_grad: Array,
    *,
    axis: int,
    training: bool,
    epsilon: float,
) -> tuple[Array, Array, Array]:
    grad, centred = _by_channel(out_grad, axis), _by_channel(x, axis) - batch_mean[:, None]
    count, inverse_std = len(grad) * grad.shape[2], 1 / np.sqrt(batch_variance + epsilon)
    mean_grad, mean_slope = _mean(grad), _mean_product(grad, centred) * inverse_std
    x_grad = centred  # reuse the memory, since these arrays are the largest in a network
    if training:  # the mean and the variance also depend on each input
        x_grad *= (-mean_slope * inverse_std)[:, None]
        x_grad -= mean_grad[:, None]
        x_grad += grad
    else:
        x_grad[:] = grad
    x_grad *= (weight * inverse_std)[:, None]
    return x_grad.reshape(x.shape), mean_slope * count, mean_grad * count


# Its workers share their statistics. That is left to the layer, so the kernel stays pure.
alias("sync_batch_norm", "batch_norm")


def _by_channel(x: Array, axis: int) -> Array:
    return x.reshape(math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))


def _mean(channels: Array) -> Array:
    return channels.mean(axis=2).mean(axis=0, dtype=np.float64).astype(channels.dtype)


def _mean_product(a: Array, b: Array) -> Array:
    return (np.vecdot(a, b).mean(axis=0, dtype=np.float64) / a.shape[2]).astype(a.dtype)


@kernel(wide=("weight", "bias"), shape=like_first, error=[SUMS])
def layer_norm(
    x: Array, weight: Array | None, bias: Array | None, *, axes: Shape, epsilon: float
) -> Array:
    out, _ = _normalized(x, axes, epsilon)
    features = x.shape[axes[0] :]
    out *= 1 if weight is None else weight.reshape(features)
    out += 0 if bias is None else bias.reshape(features)
    return out


@lowers(layer_norm)
def _layer_norm(
    op: str,
    x: Operand,
    scale: Operand | None = None,
    bias: Operand | None = None,
    *,
    epsilon: float = 1e-5,
    begin_norm_axis: int = 1,
) -> Any:
    if not (features := x.shape[begin_norm_axis:]):
        raise InvalidArgument(f"{op}: the shape {list(x.shape)} has no axis {begin_norm_axis}.")
    for each in (scale, bias):
        if each and each.size != math.prod(features):
            raise InvalidArgument(
                f"{op}: a weight of shape {list(each.shape)} is not {list(features)}."
            )
    axes = tuple(range(x.ndim - len(features), x.ndim))
    return Launch({"axes": axes, "epsilon": epsilon}, [x, scale, bias])


@gradient(layer_norm)
def layer_norm_grad(
    x: Array,
    weight: Array | None,
    bias: Array | None,
    out_grad: Array,
    *,
    axes: Shape,
    epsilon: float,
) -> tuple[Array, Array | None, Array | None]:
    normal, std = _normalized(x, axes, epsilon)
    features = x.shape[axes[0] :]
    grad = out_grad if weight is None else out_grad * weight.reshape(features)
    moved = grad.mean(axes, keepdims=True) + normal * (grad * normal).mean(axes, keepdims=True)
    return (
        (grad - moved) / std,
        None if weight is None else unbroadcast(out_grad * normal, features).reshape(weight.shape),
        None if bias is None else unbroadcast(out_grad, features).reshape(bias.shape),
    )


def _normalized(x: Array, axes: Shape, epsilon: float) -> tuple[Array, Array]:
    std = np.sqrt(x.var(axes, keepdims=True) + epsilon)
    return (x - x.mean(axes, keepdims=True)) / std, std
