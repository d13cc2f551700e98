"""Arithmetic, activations, comparisons, reductions and products."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.bridge.calls import Calls
from paddle_ref.bridge.program import Step, gradients, ops, paddle, zeros
from paddle_ref.core.dtype import int64

# These have the same name and the same arguments in Paddle.
_ALIKE = """
    tanh tanh_grad sigmoid sigmoid_grad relu relu_grad relu6 relu6_grad exp exp_grad log log_grad
    sqrt sqrt_grad rsqrt rsqrt_grad floor floor_grad sign square square_grad abs abs_grad
    sin sin_grad cos cos_grad hardswish hardswish_grad silu swish swish_grad
    add subtract multiply divide floor_divide remainder elementwise_pow maximum minimum bmm
    equal not_equal less_than less_equal greater_than greater_equal equal_all
    logical_and logical_or logical_not isnan isinf isfinite
"""

BY_AUTOGRAD = """
    add subtract multiply remainder elementwise_pow pow maximum minimum clip where silu
    matmul bmm sum mean
""".split()  # noqa: SIM905


def _clip(x: Step, *, low: float | None, high: float | None) -> Step:
    is_float = x.dtype.kind == "float"
    limits = None if is_float else np.iinfo(x.dtype.numpy)
    lowest, highest = (limits.min, limits.max) if limits else (-math.inf, math.inf)
    return ops.clip(x, lowest if low is None else low, highest if high is None else high)


def _where(*inputs: Step) -> Step:
    """Paddle's kernel does not broadcast."""
    shape = np.broadcast_shapes(*(each.shape for each in inputs))
    return ops.where(*(x if x.shape == shape else ops.expand(x, list(shape)) for x in inputs))


def _divide_grad(y: Step, out: Step, out_grad: Step, *, x_shape: Any) -> Any:
    both = ops.divide_grad(zeros(x_shape, y.dtype), y, out, out_grad, -1)
    return both[0], both[1]


def _reduction(name: str) -> Callable[..., Step]:
    return lambda x, *, axes, keepdim: getattr(ops, name)(x, list(axes), keepdim)


def _reduction_grad(name: str) -> Callable[..., Step]:
    return lambda x, out, out_grad, *, axes, keepdim: getattr(ops, name)(
        x, out, out_grad, list(axes), keepdim, len(axes) == x.ndim
    )


def _position(name: str) -> Callable[..., Step]:
    return lambda x, *, axis, keepdim, dtype: getattr(paddle, name)(x, axis, keepdim, dtype)


def _cumsum(x: Step, *, axis: int) -> Step:
    return ops.cumsum(x, axis, False, False, False)


def _both(results: Step) -> tuple[Step, Step]:
    return results[0], results[1]


CALLS: Calls = {
    **{name: getattr(ops, name) for name in _ALIKE.split()},
    "softmax": lambda x, *, axis: ops.softmax(x, axis),
    "softmax_grad": lambda out, out_grad, *, axis: ops.softmax_grad(out, out_grad, axis),
    "log_softmax": lambda x, *, axis: ops.log_softmax(x, axis),
    "log_softmax_grad": lambda out, out_grad, *, axis: ops.log_softmax_grad(out, out_grad, axis),
    "leaky_relu": lambda x, *, slope: ops.leaky_relu(x, float(slope)),
    "leaky_relu_grad": lambda x, out_grad, *, slope: ops.leaky_relu_grad(x, out_grad, float(slope)),
    "hardsigmoid": lambda x, *, slope, offset: ops.hardsigmoid(x, float(slope), float(offset)),
    "hardsigmoid_grad": lambda out, out_grad, *, slope: ops.hardsigmoid_grad(
        out, out_grad, float(slope), 0.5
    ),
    "gelu": lambda x, *, approximate: ops.gelu(x, bool(approximate)),
    "gelu_grad": lambda x, out_grad, *, approximate: ops.gelu_grad(x, out_grad, bool(approximate)),
    "divide_grad": _divide_grad,
    "pow": lambda x, *, exponent: ops.pow(x, exponent),
    "scale": lambda x, *, factor, bias: ops.scale(x, factor, bias, True),
    "clip": _clip,
    "where": _where,
    "allclose": lambda x, y, *, rtol, atol, equal_nan: ops.allclose(x, y, rtol, atol, equal_nan),
    "matmul": lambda x, y: ops.matmul(x, y, False, False),
    "sum": lambda x, *, axes, keepdim: ops.sum(
        x, list(axes), x.dtype if x.dtype.kind == "float" else int64, keepdim
    ),
    **{name: _reduction(name) for name in ("mean", "max", "min", "all", "any")},
    **{name: _reduction_grad(name) for name in ("max_grad", "min_grad", "logsumexp_grad")},
    **{name: _position(name) for name in ("argmax", "argmin")},
    "logsumexp": lambda x, *, axes, keepdim: ops.logsumexp(
        x, list(axes), keepdim, len(axes) == x.ndim
    ),
    "cumsum": _cumsum,
    "cumsum_grad": lambda out_grad, *, axis: gradients(
        lambda x: _cumsum(x, axis=axis), [zeros(out_grad.shape, out_grad.dtype)], [out_grad]
    ),
    "topk": lambda x, *, k, axis, largest: _both(ops.topk(x, k, axis, largest, True)),
    "topk_grad": lambda indices, out_grad, *, x_shape, axis: ops.topk_grad(
        zeros(x_shape, out_grad.dtype), indices, out_grad, indices.shape[axis], axis, True, True
    ),
    "argsort": lambda x, *, k, axis, largest: _both(ops.argsort(x, axis, largest, True)),
    "argsort_grad": lambda indices, out_grad, *, x_shape, axis: ops.argsort_grad(
        indices, zeros(x_shape, out_grad.dtype), out_grad, axis, False, True
    ),
}
