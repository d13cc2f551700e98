"""Hand-written translations, for the few kernels whose interface differs from phi's.

Each entry has its kernel's signature, and returns steps (see ``program``) where the kernel returns
arrays. It returns None if the usual translation works for this call.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paddle_ref.bridge import recurrent
from paddle_ref.bridge.by_schema import phi
from paddle_ref.bridge.program import Step, gradients, ops, paddle, seeded, zeros
from paddle_ref.core.dtype import DType, bool_, float32, float64, int64, uint8
from paddle_ref.dispatch.backend import Refused
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.fused import Activation
from paddle_ref.kernels.interpolation import Resize
from paddle_ref.kernels.lowering import Shape
from paddle_ref.kernels.slicing import part_shape


def _wide(x: Step) -> DType:
    return float64 if x.dtype is float64 else float32


def _as(x: Step, dtype: DType) -> Step:
    return x if x.dtype is dtype else ops.cast(x, dtype)


def _copy_as(x: Step, dtype: DType) -> Step:
    """Copy an argument that Paddle overwrites, because our kernels never change their inputs."""
    return ops.assign(x) if x.dtype is dtype else ops.cast(x, dtype)


def _paddles_batch_norm(
    op: str, x: Step, *vectors: Step, axis: int, training: bool, momentum: float, epsilon: float
) -> Step:
    weight, bias, mean, variance = vectors
    wide = _wide(x)
    state = _copy_as(mean, wide), _copy_as(variance, wide), _as(weight, wide), _as(bias, wide)
    layout = "NCHW" if axis == 1 else "NHWC"
    # We never set `is_test`, which has no gradient on some cards. Using the global statistics gives
    # the same result.
    return getattr(ops, op)(x, *state, False, momentum, epsilon, layout, not training, False)


def _batch_norm(op: str, x: Step, *vectors: Step, axis: int, training: bool, **attrs: float) -> Any:
    results = _paddles_batch_norm(op, x, *vectors, axis=axis, training=training, **attrs)
    if not training:
        return results[0], _as(vectors[2], _wide(x)), _as(vectors[3], _wide(x)), None, None
    # What Paddle saves for backward depends on the device, so we compute our format with its
    # reductions.
    others, wide = [each for each in range(x.ndim) if each != axis], _as(x, _wide(x))
    mean = ops.mean(wide, others, True)
    variance = ops.mean(ops.square(ops.subtract(wide, mean)), others, False)
    return results[0], ops.reshape(mean, [-1]), variance, results[1], results[2]


def _batch_norm_grad(
    op: str, x: Step, weight: Step, mean: Step, variance: Step, out_grad: Step, **attrs: Any
) -> Any:
    def again(*inputs: Step) -> Step:
        return _paddles_batch_norm(op, *inputs, mean, variance, momentum=0.9, **attrs)[0]

    return gradients(again, [x, weight, zeros(weight.shape, weight.dtype)], [out_grad])


def _dropout(x: Step, *, p: float, factor: float, shape: Any, seed: int) -> tuple[Step, Step]:
    """Paddle does not return the mask, but backward from a gradient of ones reveals it."""
    if not p:
        return phi("dropout", x, p=1.0 - factor, is_test=True), paddle.ones(list(shape), uint8)
    mode = "downgrade_in_infer" if factor == 1 else "upscale_in_train"
    outs = []

    def drop(leaf: Step) -> Step:
        outs.append(seeded(phi("dropout", leaf, p=float(p), mode=mode), seed))
        return outs[0]

    (slope,) = gradients(drop, [x], [paddle.ones(list(shape), x.dtype)])
    return outs[0], ops.cast(ops.cast(slope, bool_), uint8)


def _dropout_grad(mask: Step, out_grad: Step, *, factor: float) -> Step:
    if mask.shape != out_grad.shape:
        mask = ops.cast(ops.expand(ops.cast(mask, bool_), list(out_grad.shape)), uint8)
    if factor < 1:
        return ops.dropout_grad(mask, out_grad, 1 - factor, True, "downgrade_in_infer")
    return ops.dropout_grad(mask, out_grad, 1 - 1 / factor, False, "upscale_in_train")


def _rate(learning_rate: float, param: Step) -> Step:
    return paddle.full([1], learning_rate, _wide(param))


def _sgd(param: Step, grad: Step, *, learning_rate: float) -> Step:
    rate = paddle.full([1], learning_rate, param.dtype)
    return ops.sgd_(ops.assign(param), rate, grad, None, False)[0]


def _momentum(
    param: Step, grad: Step, velocity: Step, *, learning_rate: float, mu: float, use_nesterov: bool
) -> tuple[Step, Step]:
    state = ops.assign(param), grad, ops.assign(velocity), _rate(learning_rate, param), None
    results = ops.momentum_(*state, float(mu), bool(use_nesterov), "", 0.0, False, 1.0)
    return results[0], results[1]


def _rmsprop(
    param: Step,
    grad: Step,
    *state: Any,
    learning_rate: float,
    rho: float,
    epsilon: float,
    mu: float,
) -> Any:
    velocity, square, mean = (x and ops.assign(x) for x in state)
    tensors = ops.assign(param), square, grad, velocity, _rate(learning_rate, param)
    options = float(epsilon), float(rho), float(mu), bool(mean), False
    results = ops.rmsprop_(*tensors, mean or zeros(param.shape, param.dtype), None, *options)
    return results[0], results[1], results[2], mean and results[3]


def _adam(name: str) -> Callable[..., Any]:
    def call(param: Step, grad: Step, *state: Any, learning_rate: float, **attrs: float) -> Any:
        moment1, moment2, beta1_pow, beta2_pow, largest = (x and ops.assign(x) for x in state)
        rate = _rate(learning_rate, param)
        tensors = ops.assign(param), grad, rate, moment1, moment2, largest, beta1_pow, beta2_pow
        betas = (float(attrs[key]) for key in ("beta1", "beta2", "epsilon"))
        decay = (1.0, float(attrs["decay"]), True) if "decay" in attrs else ()
        options = *betas, *decay, False, 1000, False, False, bool(largest)
        results = getattr(ops, name)(*tensors, None, None, *options)
        return *(results[i] for i in (0, 1, 2, 4, 5)), largest and results[3]

    return call


def _check_finite_and_unscale(x: Step, *, scale: float) -> tuple[Step, Step]:
    results = ops.check_finite_and_unscale_([ops.assign(x)], paddle.full([1], scale, _wide(x)))
    found = ops.reshape(results[1], [])
    # Once Paddle finds an inf or a NaN, its `out` is undefined. Listing that as a known difference
    # would also hide a wrong `found`.
    return paddle.where(found, ops.scale(x, 1 / scale, 0.0, True), results[0][0]), found


# Eager Paddle cannot call its fused kernels, so it runs their parts.
def _finished(out: Step, activation: Activation, *addends: Step | None) -> Step:
    for addend in filter(None, addends):
        out = ops.add(out, addend)
    kind, slope, offset, scale, shift = activation
    if kind != "identity":
        out = phi(kind, out, slope=slope, negative_slope=slope, offset=offset)
    return out if (scale, shift) == (1, 0) else phi("scale", out, scale=scale, bias=shift)


def _fused_conv2d(
    x: Step, weight: Step, bias: Any, residual: Any, *, window: Window, activation: Activation
) -> Step:
    strides, (rows, columns), dilations, groups = window
    options = {"paddings": (*rows, *columns), "dilations": dilations, "groups": groups}
    out = phi("conv2d", x, weight, strides=strides, **options)
    return _finished(out, activation, bias and ops.reshape(bias, [-1, 1, 1]), residual)


def _fused_conv2d_transpose(x: Step, weight: Step, bias: Any, *, activation: Activation) -> Step:
    out = phi("conv2d_transpose", x, weight, strides=weight.shape[2:])
    return _finished(out, activation, bias and ops.reshape(bias, [-1, 1, 1]))


def _fc(x: Step, weight: Step, bias: Any, *, leading: int, activation: Activation) -> Step:
    rows = ops.reshape(x, [math.prod(x.shape[:leading]), weight.shape[0]])
    out = _finished(phi("matmul", rows, weight), activation, bias)
    return ops.reshape(out, [*x.shape[:leading], weight.shape[1]])


def _squeeze_excitation_block(
    x: Step, *weights: Any, first: Activation, second: Activation
) -> Step:
    gates, window = ops.mean(x, [2, 3], True), Window.side_by_side((1, 1))
    for weight, bias, activation in zip(weights[::2], weights[1::2], (first, second), strict=True):
        gates = _fused_conv2d(gates, weight, bias, None, window=window, activation=activation)
    return ops.multiply(x, gates)


def _index_put(x: Step, index: Step, value: Step) -> Step:
    """Our indices may have any shape, but Paddle's gradient needs them to be flat."""
    count, axes = math.prod(index.shape[:-1]), index.shape[-1]
    coordinates = ops.unbind(ops.reshape(index, [count, axes]), 1)
    spread = ops.expand(value, [*index.shape[:-1], *x.shape[axes:]])
    return ops.index_put(x, coordinates, ops.reshape(spread, [count, *x.shape[axes:]]), False)


# Paddle works out the strides that the next kernels take when it indexes a tensor.
def _index(indices: Sequence[Step], axes: Shape) -> tuple[Any, ...]:
    by_axis = {axis: index.contiguous() for axis, index in zip(axes, indices, strict=True)}
    return tuple(by_axis.get(axis, slice(None)) for axis in range(max(axes) + 1))


def _put(x: Step, *indices: Step, value: Any = 0, view: Any, axes: Shape, **_: Any) -> Step:
    """Paddle's kernel may crash on a view, so it gets a copy."""
    view, shape = tuple(part for part in view if part is not None), part_shape(x.shape, view)
    changed = _assigned(ops.reshape(x[view], list(shape)), _index(indices, axes), value)
    if all(part == slice(None) for part in view):
        return ops.reshape(changed, list(x.shape))
    return _assigned(x, view, ops.reshape(changed, list(part_shape(x.shape, view))))


def _set_value(x: Step, value: Step, *, index: Any, **_: Any) -> Step | None:
    """Paddle's kernel needs an axis, and its gradient misplaces new ones."""
    if x.ndim and None not in index:
        return None
    plain, shape = tuple(part for part in index if part is not None) or (0,), x.shape or (1,)
    spread = ops.expand(value, list(part_shape(x.shape, index)))
    spread = ops.reshape(spread, list(part_shape(shape, plain)))
    return ops.reshape(_assigned(ops.reshape(x, list(shape)), plain, spread), list(x.shape))


def _assigned(x: Step, index: Any, value: Any) -> Step:
    return Step("{out} = paddle.assign({}).contiguous()\n{out}[{}] = {}", x, index, value)


def _area(x: Step, *, resizes: Sequence[Resize], **_: Any) -> Step | None:
    """In Paddle, resizing by area is a pooling op, not an interpolation op."""
    if resizes[0].method != "area":
        return None
    if resizes[0].axis != 2:
        raise Refused("real Paddle takes the mean of areas only with the channels first")
    pool = getattr(paddle.nn.functional, f"adaptive_avg_pool{len(resizes)}d")
    return pool(x, [each.size for each in resizes] if x.ndim > 3 else resizes[0].size)


def _sum(x: Step, *, axes: Shape, keepdim: bool, **_: Any) -> Step | None:
    """By default, Paddle sums small integer types in their own dtype."""
    return None if x.dtype.kind == "float" else ops.sum(x, list(axes), int64, keepdim)


def _clip(x: Step, *, low: int | None, high: int | None) -> Step | None:
    """An integer cannot hold an infinite bound."""
    if x.dtype.kind == "float":
        return None
    limits = np.iinfo(x.dtype.numpy)
    return ops.clip(x, limits.min if low is None else low, limits.max if high is None else high)


def _layer_norm(x: Step, weight: Any, bias: Any, *, axes: Shape, epsilon: float) -> Step:
    """Paddle wants flat weights, and an axis that is not normalized."""
    weight, bias = (v and (ops.reshape(v, [-1]) if v.ndim != 1 else v) for v in (weight, bias))
    if axes[0]:
        return ops.layer_norm(x, weight, bias, epsilon, axes[0])
    return ops.squeeze(ops.layer_norm(ops.unsqueeze(x, [0]), weight, bias, epsilon, 1), [0])


def _gather(x: Step, index: Step, *, axis: int, **_: Any) -> Step | None:
    """Paddle's gradient is wrong for a 0-d index."""
    return None if index.ndim else ops.squeeze(ops.gather(x, ops.reshape(index, [1]), axis), [axis])


def _repeat_each(x: Step, repeats: Step, *, axis: int, **_: Any) -> Step:
    counts = ops.expand(repeats, [x.shape[axis]]) if repeats.size == 1 else repeats
    return phi("repeat_interleave_with_tensor_index", x, counts, axis=axis)


def _viterbi_decode(potentials: Step, transitions: Step, lengths: Step, **attrs: bool) -> Any:
    results = phi("viterbi_decode", potentials, transitions, _as(lengths, int64), **attrs)
    return results[0], results[1]


def _assign_value(*, shape: Shape, values: Any, dtype: DType) -> Step:
    number = {"bool": bool, "int": int, "float": float}[dtype.kind]
    target, place = paddle.empty(list(shape), dtype), paddle.framework._current_expected_place()
    return ops.assign_value_(target, list(shape), dtype, list(map(number, values)), place)


def _divide_grad(y: Step, out: Step, out_grad: Step, *, x_shape: Shape) -> Any:
    both = ops.divide_grad(zeros(x_shape, y.dtype), y, out, out_grad, -1)
    return both[0], both[1]


def _masked_fill_grad(mask: Step, out_grad: Step, *, x_shape: Shape, value_shape: Shape) -> Any:
    """If both gradients are requested at once, Paddle returns none for the value."""
    inputs = [zeros(shape, out_grad.dtype) for shape in (x_shape, value_shape)]
    return tuple(
        gradients(lambda x, y: ops.masked_fill(x, mask, y), inputs, [out_grad], [not i, bool(i)])[i]
        for i in range(2)
    )


def _embedding_sparse_grad(
    ids: Step, out_grad: Step, *, weight_shape: Shape, padding_idx: int | None
) -> Step:
    """Paddle's gradient holds only the rows that were used. Added to zeros, it becomes dense."""
    table, row = zeros(weight_shape, out_grad.dtype), -1 if padding_idx is None else padding_idx
    (rows,) = gradients(lambda weight: ops.embedding(ids, weight, row, True), [table], [out_grad])
    return ops.add_n([table, rows])


BY_HAND: dict[str, Callable[..., Any]] = {
    # What these keep for backward has a format of our own.
    "batch_norm": partial(_batch_norm, "batch_norm"),
    "batch_norm_grad": partial(_batch_norm_grad, "batch_norm"),
    "sync_batch_norm": partial(_batch_norm, "sync_batch_norm_"),
    "sync_batch_norm_grad": partial(_batch_norm_grad, "sync_batch_norm_"),
    "rnn": recurrent.rnn,
    "rnn_grad": recurrent.rnn_grad,
    "dropout": _dropout,
    "dropout_grad": _dropout_grad,
    # Paddle's versions of these write in place.
    "sgd": _sgd,
    "momentum": _momentum,
    "rmsprop": _rmsprop,
    "adam": _adam("adam_"),
    "adamw": _adam("adamw_"),
    "sgd_dense_param_sparse_grad": _sgd,
    **dict.fromkeys(["merged_momentum", "momentum_dense_param_sparse_grad"], _momentum),
    **dict.fromkeys(["merged_adam", "adam_dense_param_sparse_grad"], _adam("adam_")),
    "check_finite_and_unscale": _check_finite_and_unscale,
    "assign_value": _assign_value,
    # Only our predictor's passes make these.
    "fused_conv2d": _fused_conv2d,
    "fused_conv2d_transpose": _fused_conv2d_transpose,
    "squeeze_excitation_block": _squeeze_excitation_block,
    "fc": _fc,
    # These take inputs that Paddle's do not, or give another result.
    "index_put": lambda *inputs, **_: _index_put(*inputs),
    "index_elementwise_get": lambda x, *indices, axes, **_: x.contiguous()[_index(indices, axes)],
    "index_elementwise_put": _put,
    "index_elementwise_put_with_tensor": lambda x, y, *rest, **attrs: _put(
        x, *rest, value=y, **attrs
    ),
    "set_value_with_tensor": _set_value,
    "strided_slice": lambda x, *, index, **_: x[index] if int in map(type, index) else None,
    "view_shape": lambda x, *, shape: ops.view_shape(x.contiguous(), list(shape)),
    "squared_l2_norm": lambda x: ops.reshape(ops.squared_l2_norm(x), []),
    "embedding_sparse_grad": _embedding_sparse_grad,
    "sum": _sum,
    "clip": _clip,
    "gather": _gather,
    "layer_norm": _layer_norm,
    "repeat_interleave_with_tensor_index": _repeat_each,
    "viterbi_decode": _viterbi_decode,
    "scale": lambda x, *, factor, bias: ops.scale(x, factor, bias, True),
    **dict.fromkeys(["linear_interp", "bilinear_interp", "trilinear_interp"], _area),
    # Here `_C_ops` itself differs from the schema.
    "argmax": lambda x, *, axis, keepdim, dtype: ops.argmax(x, axis, keepdim, dtype),
    "argmin": lambda x, *, axis, keepdim, dtype: ops.argmin(x, axis, keepdim, dtype),
    "argsort_grad": lambda indices, out_grad, *, x_shape, axis: ops.argsort_grad(
        indices, zeros(x_shape, out_grad.dtype), out_grad, axis, False, True
    ),
    "divide_grad": _divide_grad,
    "masked_fill_grad": _masked_fill_grad,
    "matmul_with_flatten": lambda x, y, *, x_leading, y_leading: paddle._legacy_C_ops.mul(
        x, y, "x_num_col_dims", x_leading, "y_num_col_dims", y_leading
    ),
}
