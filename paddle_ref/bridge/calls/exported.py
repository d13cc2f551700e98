"""The kernels that only exported models use, and the predictor's fused ones."""

import math
from typing import Any

from paddle_ref.bridge.calls import Calls, elementwise, images, moving
from paddle_ref.bridge.program import Step, ops, paddle, zeros
from paddle_ref.core.dtype import DType, int64
from paddle_ref.dispatch.backend import Refused
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.fused import Activation

BY_AUTOGRAD: list[str] = []
_ALIKE = "bitwise_and bitwise_or bitwise_not ceil reciprocal mean_all nonzero masked_select"


def _assign_value(*, shape: Any, values: Any, dtype: DType) -> Step:
    number = {"bool": bool, "int": int, "float": float}[dtype.kind]
    target, place = paddle.empty(list(shape), dtype), paddle.framework._current_expected_place()
    return ops.assign_value_(target, list(shape), dtype, list(map(number, values)), place)


def _full_batch_size_like(x: Step, *, shape: Any, value: float, dtype: DType) -> Step:
    """Which axis gave the batch size is forgotten, but any of the same size will do."""
    pairs = ((i, j) for i, has in enumerate(x.shape) for j, size in enumerate(shape) if has == size)
    if (axes := next(pairs, None)) is None:
        raise Refused("no axis of the input has a size of the result")
    place = paddle.framework._current_expected_place()
    return ops.full_batch_size_like(x, list(shape), dtype, value, *axes, place)


def _set_value(x: Step, *, index: Any, values: Any, shape: Any) -> Step:
    """Paddle picks this kernel for a number, and the one for tensors otherwise."""
    if len(values) == 1 and x.ndim and None not in index:
        return Step("{out} = {}\n{out}[{}] = {}", ops.assign(x), index or slice(None), values[0])
    value = _assign_value(shape=shape, values=values, dtype=x.dtype).having(shape, x.dtype)
    return moving.CALLS["set_value_with_tensor"](x, value, index=index)


def _strided_slice(x: Step, *, index: tuple[slice, ...]) -> Step:
    spans = [range(size)[part] for size, part in zip(x.shape, index, strict=False)]
    starts, steps = [max(span.start, 0) for span in spans], [span.step for span in spans]
    # Backwards to the very beginning is, to Paddle, up to one before the axis.
    ends = [
        start if not span else span.stop if span.stop >= 0 else -size - 1
        for span, start, size in zip(spans, starts, x.shape, strict=False)
    ]
    return ops.strided_slice(x, list(range(len(spans))), starts, ends, steps) if spans else x


def _members(results: Step, count: int) -> tuple[Step, ...]:
    return tuple(results[position] for position in range(count))


def _matmul_with_flatten(x: Step, y: Step, *, x_leading: int, y_leading: int) -> Step:
    return paddle._legacy_C_ops.mul(x, y, "x_num_col_dims", x_leading, "y_num_col_dims", y_leading)


def _accuracy(scores: Step, indices: Step, label: Step) -> tuple[Step, ...]:
    return _members(ops.accuracy(scores, ops.cast(indices, int64), ops.cast(label, int64)), 3)


# Eager Paddle cannot call its fused kernels, so it runs their parts.
def _activated(x: Step, activation: Activation) -> Step:
    kind, slope, offset, scale, shift = activation
    options = {"leaky_relu": {"slope": slope}, "hardsigmoid": {"slope": slope, "offset": offset}}
    if kind != "identity":
        x = elementwise.CALLS[kind](x, **options.get(kind, {}))
    return x if (scale, shift) == (1, 0) else ops.scale(x, scale, shift, True)


def _fused_conv2d(
    x: Step, weight: Step, bias: Any, residual: Any, *, window: Window, activation: Activation
) -> Step:
    out = images.CALLS["conv2d"](x, weight, **window._asdict())
    out = ops.add(out, ops.reshape(bias, [-1, 1, 1])) if bias else out
    return _activated(ops.add(out, residual) if residual else out, activation)


def _fused_conv2d_transpose(x: Step, weight: Step, bias: Any, *, activation: Activation) -> Step:
    window = Window.side_by_side(weight.shape[2:])
    out = images.CALLS["conv2d_transpose"](x, weight, size=(), window=window)
    return _activated(ops.add(out, ops.reshape(bias, [-1, 1, 1])) if bias else out, activation)


def _fc(x: Step, weight: Step, bias: Any, *, leading: int, activation: Activation) -> Step:
    rows = ops.reshape(x, [math.prod(x.shape[:leading]), weight.shape[0]])
    out = ops.matmul(rows, weight, False, False)
    out = _activated(ops.add(out, bias) if bias else out, activation)
    return ops.reshape(out, [*x.shape[:leading], weight.shape[1]])


def _squeeze_excitation_block(
    x: Step, *weights: Any, first: Activation, second: Activation
) -> Step:
    gates, window = ops.mean(x, [2, 3], True), Window.side_by_side((1, 1))
    for weight, bias, activation in zip(weights[::2], weights[1::2], (first, second), strict=True):
        gates = _fused_conv2d(gates, weight, bias, None, window=window, activation=activation)
    return ops.multiply(x, gates)


CALLS: Calls = {
    **{name: getattr(ops, name) for name in _ALIKE.split()},
    "assign_value": _assign_value,
    # Paddle leaves the values open, where the specification has zeros.
    "empty": lambda *, shape, dtype: paddle.zeros_like(paddle.empty(list(shape), dtype)),
    "full_like": lambda x, *, value, dtype: paddle.full_like(x, value, dtype),
    "full_batch_size_like": _full_batch_size_like,
    "split": lambda x, *, sizes, axis: _members(ops.split(x, list(sizes), axis), len(sizes)),
    "split_with_num": lambda x, *, sizes, axis: _members(
        ops.split_with_num(x, len(sizes), axis), len(sizes)
    ),
    "unbind": lambda x, *, axis: _members(ops.unbind(x, axis), x.shape[axis]),
    "expand_as": lambda x, *, shape: paddle.expand_as(x, zeros(shape, x.dtype)),
    "broadcast_tensors": lambda *xs: _members(ops.broadcast_tensors(list(xs)), len(xs)),
    "repeat_interleave": lambda x, *, repeats, axis: paddle.repeat_interleave(x, repeats, axis),
    "strided_slice": _strided_slice,
    "set_value": _set_value,
    "take_along_axis": lambda x, index, *, axis: ops.take_along_axis(x, index, axis),
    "masked_fill": ops.masked_fill,
    "add_n": lambda *xs: ops.add_n(list(xs)),
    "matmul_with_flatten": _matmul_with_flatten,
    "label_smooth": lambda label, prior, *, epsilon: ops.label_smooth(label, prior, float(epsilon)),
    "accuracy": _accuracy,
    "fused_conv2d": _fused_conv2d,
    "fused_conv2d_transpose": _fused_conv2d_transpose,
    "squeeze_excitation_block": _squeeze_excitation_block,
    "fc": _fc,
}
