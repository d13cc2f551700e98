"""Normalization."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.execute import write_back
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor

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
    is_first = checks.one_of(op, "data_format", data_format, _FORMATS)[1] == "C"
    uses_batch = bool(training if use_global_stats is None else not use_global_stats)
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
    op = "layer_norm"
    features = checks.integers(op, "normalized_shape", normalized_shape)
    if not features or shape_of(op, x)[-len(features) :] != features:
        raise InvalidArgument(f"{op}: the shape {x.shape} does not end in {list(features)}.")
    return apply(op, x, weight, bias, begin_norm_axis=x.ndim - len(features), epsilon=epsilon)
