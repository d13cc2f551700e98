"""Normalization."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.execute import write_back
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.ops.inplace import assign
from paddle_ref.eager.tensor import Tensor

FORMATS = ["NC", "NCL", "NCHW", "NCDHW", "NLC", "NHWC", "NDHWC"]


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
    """Normalize each channel. Training uses the batch's statistics, and also updates
    ``running_mean`` and ``running_var``.
    """
    uses_batch = bool(training if use_global_stats is None else not use_global_stats)
    tensors = x, running_mean, running_var, weight, bias
    return normalized_by_batch("batch_norm", *tensors, uses_batch, momentum, epsilon, data_format)


def normalized_by_batch(
    op: str,
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    uses_batch: bool,
    momentum: float,
    epsilon: float,
    data_format: str,
) -> Tensor:
    is_first = checks.one_of(op, "data_format", data_format, FORMATS)[1] == "C"
    if uses_batch and checks.tensor(op, x).ndim > 1 and x.size == x.shape[1 if is_first else -1]:
        checks.require_shape(op, "mean", running_mean, (x.size,))
        return x.clone()  # one value has no variance; Paddle passes it on
    attrs = {
        "momentum": momentum,
        "epsilon": epsilon,
        "data_format": "NCHW" if is_first else "NHWC",
    }
    attrs |= {"is_test": not uses_batch, "use_global_stats": not uses_batch}
    statistics = checks.tensor(op, running_mean), checks.tensor(op, running_var)
    out, _, _, new_mean, new_variance = apply(op, x, *statistics, weight, bias, **attrs)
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
    """Normalize to mean 0 and variance 1 over the last axes, whose sizes are ``normalized_shape``.
    Then multiply by ``weight`` and add ``bias``, if they are given.
    """
    op = "layer_norm"
    features = checks.integers(op, "normalized_shape", normalized_shape)
    if not features or shape_of(op, x)[-len(features) :] != features:
        raise InvalidArgument(f"{op}: the shape {x.shape} does not end in {list(features)}.")
    return apply(op, x, weight, bias, begin_norm_axis=x.ndim - len(features), epsilon=epsilon)


def group_norm(
    x: Tensor,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Give each group of channels of each sample the mean 0 and the variance 1."""
    is_first = checks.one_of("group_norm", "data_format", data_format, FORMATS)[1] == "C"
    attrs = {
        "epsilon": epsilon,
        "groups": num_groups,
        "data_format": "NCHW" if is_first else "NHWC",
    }
    return apply("group_norm", x, weight, bias, **attrs)


def instance_norm(
    x: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-5,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Give each channel of each sample the mean 0 and the variance 1. It keeps no statistics."""
    is_first = checks.one_of("instance_norm", "data_format", data_format, FORMATS)[1] == "C"
    checks.left_at_default("instance_norm", use_input_stats=use_input_stats, data_format=is_first)
    return apply("instance_norm", x, weight, bias, epsilon=eps)


def normalize(
    x: Tensor,
    p: float = 2,
    axis: int = 1,
    epsilon: float = 1e-12,
    out: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Divide each vector along an axis by its norm."""
    lengths = apply("p_norm", x, porder=p, axis=axis, keepdim=True)
    result = x / lengths.maximum(create("full", x.place, shape=(), value=epsilon, dtype=x.dtype))
    return result if out is None else assign(result, out)


def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between the vectors of two tensors along an axis."""
    products = checks.tensor("cosine_similarity", x1) * x2
    axis = checks.axis_of("cosine_similarity", axis, products.ndim) - max(products.ndim, 1)
    squares = [
        (x * x if x.ndim >= -axis and x.shape[axis] != 1 else (x * x).expand(products.shape)).sum(
            axis
        )
        for x in (x1, x2)
    ]
    return products.sum(axis) / (squares[0] * squares[1]).clip(eps * eps).sqrt()
