"""Kernels that make, view, pick, repeat and join tensors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.bridge.calls import Calls
from paddle_ref.bridge.program import Step, gradients, ops, paddle, zeros
from paddle_ref.core.dtype import DType

BY_AUTOGRAD = ["slice", "tile", "gather", "index_select", "gather_nd", "embedding"]


def _arange(*, start: float, step: float, shape: Any, dtype: DType) -> Step:
    # Half a step short, so that no rounding can add an element.
    count = shape[0] if isinstance(start + step, int) else max(shape[0] - 0.5, 0)
    return paddle.arange(start, start + step * count, step, dtype)


def _seeded(seed: int, name: str, *arguments: Any) -> Step:
    slots = ", ".join(["{}"] * len(arguments))
    return Step(f"paddle.seed({seed})\n{{out}} = paddle.{name}({slots})", *arguments)


def _gather(name: str) -> Callable[..., Step]:
    """Paddle's index has one axis."""

    def call(x: Step, index: Step, *, axis: int) -> Step:
        if index.ndim == 1:
            return getattr(ops, name)(x, index, axis)
        picked = getattr(ops, name)(x, ops.reshape(index, [index.size]), axis)
        return ops.reshape(picked, [*x.shape[:axis], *index.shape, *x.shape[axis + 1 :]])

    return call


def _without_new_axes(index: Any) -> tuple[Any, list[int]]:
    """Paddle's indexing misplaces a ``None`` beside an integer. So new axes are added apart."""
    axes = [part for part in index if not isinstance(part, int)]
    new_axes = [axis for axis, part in enumerate(axes) if part is None]
    return tuple(part for part in index if part is not None), new_axes


def _slice(x: Step, *, index: Any) -> Step:
    index, new_axes = _without_new_axes(index)
    return ops.unsqueeze(x[index], new_axes) if new_axes else x[index]


def _set_value(x: Step, value: Step, *, index: Any) -> Step:
    missing = np.broadcast_to(0, x.shape)[index].ndim - value.ndim
    index, new_axes = _without_new_axes(index)
    if in_value := [axis - missing for axis in new_axes if axis >= missing]:
        value = ops.squeeze(value, in_value)
    target = ops.assign(x if x.ndim else ops.unsqueeze(x, [0]))  # Paddle's kernel needs an axis
    out = Step("{out} = {}\n{out}[{}] = {}", target, index or slice(None), value)
    return out if x.ndim else ops.squeeze(out, [0])


def _index_put(x: Step, index: Step, value: Step) -> Step:
    """Our coordinates may have any shape, and Paddle's gradient wants them in a row."""
    count, axes = math.prod(index.shape[:-1]), index.shape[-1]
    coordinates = ops.unbind(ops.reshape(index, [count, axes]), 1)
    spread = ops.expand(value, [*index.shape[:-1], *x.shape[axes:]])
    return ops.index_put(x, coordinates, ops.reshape(spread, [count, *x.shape[axes:]]), False)


def _linear_grad(forward: Callable[..., Step], out_grad: Step, *shapes: Any) -> Any:
    """The gradient of a linear function depends only on the shapes of its inputs."""
    return gradients(forward, [zeros(shape, out_grad.dtype) for shape in shapes], [out_grad])


def _set_value_grad(out_grad: Step, *, value_shape: Any, index: Any) -> Any:
    """Paddle's gradient kernel raises for some broadcast values, so they are expanded first."""
    target = np.broadcast_to(0, out_grad.shape)[index].shape

    def assign(x: Step, value: Step) -> Step:
        expanded = ops.expand(value, list(target)).having(target, value.dtype)
        return _set_value(x, value if value.shape == target else expanded, index=index)

    return _linear_grad(assign, out_grad, out_grad.shape, value_shape)


def _stack_grad(out_grad: Step, *, axis: int) -> Any:
    shape = out_grad.shape[:axis] + out_grad.shape[axis:][1:]
    shapes = [shape] * out_grad.shape[axis]
    return _linear_grad(lambda *xs: ops.stack(list(xs), axis), out_grad, *shapes)


def _view_grad(name: str, *attrs: Any) -> Callable[..., Step]:
    return lambda out_grad, *, x_shape: getattr(ops, name)(
        paddle.empty(list(x_shape), out_grad.dtype), out_grad, *attrs
    )


CALLS: Calls = {
    "full": lambda *, shape, value, dtype: paddle.full(list(shape), value, dtype),
    "arange": _arange,
    "linspace": lambda *, start, stop, shape, dtype: paddle.linspace(start, stop, shape[0], dtype),
    "eye": lambda *, shape, dtype: paddle.eye(*shape, dtype),
    "uniform": lambda *, shape, low, high, seed, dtype: _seeded(
        seed, "uniform", list(shape), dtype, float(low), float(high)
    ),
    "gaussian": lambda *, shape, mean, std, seed, dtype: _seeded(
        seed, "tensor.random.gaussian", list(shape), float(mean), float(std), 0, dtype
    ),
    "randint": lambda *, shape, low, high, seed, dtype: _seeded(
        seed, "randint", low, high, list(shape), dtype
    ),
    "randperm": lambda *, shape, seed, dtype: _seeded(seed, "randperm", shape[0], dtype),
    "assign": ops.assign,
    "cast": lambda x, *, dtype: ops.cast(x, dtype),
    "reshape": lambda x, *, shape: ops.reshape(x, list(shape)),
    "reshape_grad": _view_grad("reshape_grad"),
    "flatten": lambda x, *, start, stop: ops.flatten(x, start, stop),
    "flatten_grad": _view_grad("flatten_grad"),
    "squeeze": lambda x, *, axes: ops.squeeze(x, list(axes)) if axes else x,  # to Paddle, [] is all
    "squeeze_grad": _view_grad("squeeze_grad", []),
    "unsqueeze": lambda x, *, axes: ops.unsqueeze(x, sorted(axes)),
    "unsqueeze_grad": _view_grad("unsqueeze_grad", []),
    "transpose": lambda x, *, perm: ops.transpose(x, list(perm)),
    "transpose_grad": lambda out_grad, *, perm: ops.transpose_grad(out_grad, list(perm)),
    "slice": _slice,
    "set_value_with_tensor": _set_value,
    "set_value_grad": _set_value_grad,
    "gather": _gather("gather"),
    "index_select": _gather("index_select"),
    "gather_nd": ops.gather_nd,
    "index_put": _index_put,
    "index_put_grad": lambda index, out_grad, *, value_shape: _linear_grad(
        lambda x, value: _index_put(x, index, value), out_grad, out_grad.shape, value_shape
    ),
    "embedding": lambda ids, weight, *, padding_idx: ops.embedding(
        ids, weight, -1 if padding_idx is None else padding_idx, False
    ),
    "one_hot": lambda x, *, classes: ops.one_hot(x, classes),
    "concat": lambda *xs, axis: ops.concat(list(xs), axis),
    "concat_grad": lambda out_grad, *, xs_shape, axis: _linear_grad(
        lambda *xs: ops.concat(list(xs), axis), out_grad, *xs_shape
    ),
    "stack": lambda *xs, axis: ops.stack(list(xs), axis),
    "stack_grad": _stack_grad,
    "expand": lambda x, *, shape: ops.expand(x, list(shape)),
    "expand_grad": lambda out_grad, *, x_shape: _linear_grad(
        lambda x: ops.expand(x, list(out_grad.shape)), out_grad, x_shape
    ),
    "tile": lambda x, *, times: ops.tile(x, list(times)),
    "flip": lambda x, *, axes: ops.flip(x, list(axes)),
    "tril": lambda x, *, diagonal: ops.tril(x, diagonal),
    "tril_grad": lambda out_grad, *, diagonal: ops.tril_grad(out_grad, diagonal),
    "triu": lambda x, *, diagonal: ops.triu(x, diagonal),
    "triu_grad": lambda out_grad, *, diagonal: ops.triu_grad(out_grad, diagonal),
}
