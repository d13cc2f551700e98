"""Gradients written with ordinary ops, so that they are recorded and can be differentiated again.

Only ``grad(..., create_graph=True)`` comes here. A rule's parameters are named as those of the
gradient kernel that it stands for.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from paddle_ref.core.errors import Unimplemented
from paddle_ref.core.layout import Layout
from paddle_ref.eager.apply import _launch_on_images, apply, launch
from paddle_ref.eager.autograd import Node, saved_by
from paddle_ref.eager.ops.arithmetic import matmul
from paddle_ref.eager.ops.creation import full_like
from paddle_ref.eager.tensor import Tensor, Vertex
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.define import GRADIENTS


def _summed_to(grad: Any, shape: Any) -> Tensor:
    padded = [1] * (grad.ndim - len(shape)) + list(shape)
    axes = [axis for axis, size in enumerate(padded) if size != grad.shape[axis]]
    return (grad.sum(axes, keepdim=True) if axes else grad).reshape(shape)


def _spread(out_grad: Any, x_shape: Any, axes: Any, keepdim: bool) -> Any:
    kept = [1 if axis in axes else size for axis, size in enumerate(x_shape)]
    return out_grad.reshape(kept).expand(x_shape)


def _matmul(x: Any, y: Any, out_grad: Any, wanted: Any) -> tuple[Tensor, Tensor]:
    left = x if x.ndim > 1 else x.unsqueeze(0)
    right = y if y.ndim > 1 else y.unsqueeze(1)
    out_grad = out_grad if y.ndim > 1 else out_grad.unsqueeze(-1)
    out_grad = out_grad if x.ndim > 1 else out_grad.unsqueeze(-2)
    return (
        _summed_to(matmul(out_grad, right, transpose_y=True), left.shape).reshape(x.shape),
        _summed_to(matmul(left, out_grad, transpose_x=True), right.shape).reshape(y.shape),
    )


def _slice(out_grad: Any, x_shape: Any, index: Any) -> Tensor:
    zeros = full_like(out_grad.sum(), 0).expand(x_shape)
    return launch("set_value_with_tensor", [zeros, out_grad], {"index": index})


def _conv2d(x: Any, weight: Any, out_grad: Any, wanted: Any, **window: Any) -> tuple[Any, None]:
    attrs = {"size": tuple(x.shape[2:]), "window": Window(**window)}
    return _launch_on_images("conv2d_transpose", [out_grad, weight], attrs, Layout.NCHW, [0]), None


def _through_statistics(x: Any, grad: Any, axes: Any, epsilon: float) -> tuple[Any, Any]:
    """The gradient of ``x`` when it is normalized along ``axes``, and the normalized values."""
    inverse_std = (x.var(axes, False, True) + epsilon).rsqrt()
    normal = (x - x.mean(axes, True)) * inverse_std
    moved = grad.mean(axes, True) + normal * (grad * normal).mean(axes, True)
    return (grad - moved) * inverse_std, normal


def _batch_norm(x: Any, weight: Any, out_grad: Any, axis: int, epsilon: float, **saved: Any) -> Any:
    others = [each for each in range(x.ndim) if each != axis]
    grad = out_grad * weight.unsqueeze(others)
    if saved["training"]:
        x_grad, normal = _through_statistics(x, grad, others, epsilon)
    else:
        inverse_std = (saved["batch_variance"] + epsilon).rsqrt().unsqueeze(others)
        x_grad = grad * inverse_std
        normal = (x - saved["batch_mean"].unsqueeze(others)) * inverse_std
    return x_grad, (out_grad * normal).sum(others), out_grad.sum(others)


def _layer_norm(x: Any, weight: Any, bias: Any, out_grad: Any, axes: Any, epsilon: float) -> Any:
    features = x.shape[axes[0] :]
    grad = out_grad if weight is None else out_grad * weight.reshape(features)
    x_grad, normal = _through_statistics(x, grad, axes, epsilon)
    return (
        x_grad,
        None if weight is None else _summed_to(out_grad * normal, features).reshape(weight.shape),
        None if bias is None else _summed_to(out_grad, features).reshape(bias.shape),
    )


RULES: dict[str, Callable[..., Any]] = {
    "add": lambda out_grad, x_shape, y_shape: [_summed_to(out_grad, s) for s in (x_shape, y_shape)],
    "subtract": lambda out_grad, x_shape, y_shape: (
        _summed_to(out_grad, x_shape),
        _summed_to(-out_grad, y_shape),
    ),
    "multiply": lambda x, y, out_grad: (
        _summed_to(out_grad * y, x.shape),
        _summed_to(out_grad * x, y.shape),
    ),
    "divide": lambda y, out, out_grad, x_shape: (
        _summed_to(out_grad / y, x_shape),
        _summed_to(-out_grad * out / y, y.shape),
    ),
    "pow": lambda x, out_grad, exponent: (
        out_grad * exponent * x ** (exponent - 1 if exponent else 0)
    ),
    "square": lambda x, out_grad: out_grad * 2 * x,
    "sqrt": lambda out, out_grad: out_grad / (2 * out),
    "rsqrt": lambda out, out_grad: out_grad * -0.5 * out**3,
    "exp": lambda out, out_grad: out_grad * out,
    "log": lambda x, out_grad: out_grad / x,
    "sin": lambda x, out_grad: out_grad * x.cos(),
    "cos": lambda x, out_grad: -out_grad * x.sin(),
    "abs": lambda x, out_grad: out_grad * x.sign(),
    "tanh": lambda out, out_grad: out_grad * (1 - out * out),
    "sigmoid": lambda out, out_grad: out_grad * out * (1 - out),
    "relu": lambda out, out_grad: (out > 0).where(out_grad, 0),
    "leaky_relu": lambda x, out_grad, slope: (x > 0).where(out_grad, out_grad * slope),
    "silu": lambda x, out_grad: out_grad * x.sigmoid() * (1 + x * (1 - x.sigmoid())),
    "softmax": lambda out, out_grad, axis: (
        out * (out_grad - (out * out_grad).sum(axis, None, True))
    ),
    "log_softmax": lambda out, out_grad, axis: out_grad - out.exp() * out_grad.sum(axis, True),
    "batch_norm": _batch_norm,
    "layer_norm": _layer_norm,
    "sum": _spread,
    "mean": lambda **given: (
        _spread(**given) / math.prod(given["x_shape"][a] for a in given["axes"])
    ),
    "expand": lambda out_grad, x_shape: _summed_to(out_grad, x_shape),
    "transpose": lambda out_grad, perm: out_grad.transpose([perm.index(a) for a in sorted(perm)]),
    "concat": lambda out_grad, xs_shape, axis: out_grad.split([s[axis] for s in xs_shape], axis),
    "stack": lambda out_grad, axis: out_grad.unbind(axis),
    "slice": _slice,
    "matmul": _matmul,
    "bmm": _matmul,
    "conv2d": _conv2d,
    **dict.fromkeys(
        ["reshape", "flatten", "squeeze", "unsqueeze"],
        lambda out_grad, x_shape: out_grad.reshape(x_shape),
    ),
}


def differentiate(node: Node, grads: Mapping[int, Tensor]) -> Iterable[tuple[Vertex | None, Any]]:
    op, gradient = node.op, GRADIENTS[node.op.name]
    if gradient.is_call and not op.listed:  # an op that is its own gradient needs no rule
        return zip(node.sources, [apply(gradient.op, grads[0], **node.attrs)], strict=True)
    if op.name not in RULES or node.layout == Layout.NHWC:
        raise Unimplemented(f"create_graph=True is not implemented for {op.name}.")
    vertices = dict(zip(op.inputs, node.sources, strict=False))
    vertices["out"] = node.results[0]() if node.results[0] else None
    given: dict[str, Tensor | None] = {}
    for name, saved in zip(gradient.inputs, saved_by(node), strict=True):
        if isinstance(saved, int):
            given[name] = grads[saved]
        else:
            given[name] = None if saved is None else Tensor(saved, vertices.get(name))
    results = RULES[op.name](**given, **node.attrs)
    return zip(node.sources, [results] if isinstance(results, Tensor) else results, strict=True)
