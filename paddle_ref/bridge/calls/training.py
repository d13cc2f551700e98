"""Normalization, dropout, the loss and the optimizers' updates."""

from collections.abc import Callable
from typing import Any

from paddle_ref.bridge.calls import Calls
from paddle_ref.bridge.program import Step, gradients, ops, paddle, zeros
from paddle_ref.core.dtype import DType, bool_, float32, float64, uint8

BY_AUTOGRAD = ["layer_norm"]


def _wide(x: Step) -> DType:
    return float64 if x.dtype is float64 else float32


def _as(x: Step, dtype: DType) -> Step:
    return x if x.dtype is dtype else ops.cast(x, dtype)


def _copy_as(x: Step, dtype: DType) -> Step:
    """For the arguments that Paddle overwrites. Our kernels leave their inputs alone."""
    return ops.assign(x) if x.dtype is dtype else ops.cast(x, dtype)


def _paddles_batch_norm(
    x: Step, *vectors: Step, axis: int, training: bool, momentum: float, epsilon: float
) -> Step:
    weight, bias, mean, variance = vectors
    wide = _wide(x)
    state = _copy_as(mean, wide), _copy_as(variance, wide), _as(weight, wide), _as(bias, wide)
    layout = "NCHW" if axis == 1 else "NHWC"
    # Never `is_test`: it has no gradient on some cards, and the global statistics say the same.
    return ops.batch_norm(x, *state, False, momentum, epsilon, layout, not training, False)


def _batch_norm(x: Step, *vectors: Step, axis: int, training: bool, **attrs: float) -> Any:
    results = _paddles_batch_norm(x, *vectors, axis=axis, training=training, **attrs)
    if not training:
        return results[0], _as(vectors[2], _wide(x)), _as(vectors[3], _wide(x)), None, None
    # What Paddle saves for backward depends on the device, so its reductions supply our format.
    others, wide = [each for each in range(x.ndim) if each != axis], _as(x, _wide(x))
    mean = ops.mean(wide, others, True)
    variance = ops.mean(ops.square(ops.subtract(wide, mean)), others, False)
    return results[0], ops.reshape(mean, [-1]), variance, results[1], results[2]


def _batch_norm_grad(
    x: Step, weight: Step, mean: Step, variance: Step, out_grad: Step, **attrs: Any
) -> Any:
    def again(*inputs: Step) -> Step:
        return _paddles_batch_norm(*inputs, mean, variance, momentum=0.9, **attrs)[0]

    return gradients(again, [x, weight, zeros(weight.shape, weight.dtype)], [out_grad])


def _layer_norm(x: Step, weight: Any, bias: Any, *, axes: Any, epsilon: float) -> Step:
    weight, bias = (v and (ops.reshape(v, [-1]) if v.ndim != 1 else v) for v in (weight, bias))
    if axes[0]:
        return ops.layer_norm(x, weight, bias, epsilon, axes[0])
    return ops.squeeze(ops.layer_norm(ops.unsqueeze(x, [0]), weight, bias, epsilon, 1), [0])


def _dropout(x: Step, *, p: float, factor: float, shape: Any, seed: int) -> tuple[Step, Step]:
    """Paddle keeps the mask to itself, but the gradient of ones shows it."""
    mode = "downgrade_in_infer" if factor == 1 else "upscale_in_train"
    ones = paddle.ones(list(shape), x.dtype).having(shape, x.dtype)
    is_whole, outs = tuple(shape) == x.shape, []

    def drop(leaf: Step) -> Step:
        call = "{out} = paddle._C_ops.dropout({}, None, {}, False, {}, 0, False)"
        outs.append(Step(f"paddle.seed({seed})\n{call}", leaf, float(p), mode))
        return outs[0]

    (slope,) = gradients(drop, [x if is_whole else ones], [ones])
    mask = ops.cast(ops.cast(slope, bool_), uint8)
    return outs[0] if is_whole else ops.multiply(x, outs[0]), mask


def _dropout_grad(mask: Step, out_grad: Step, *, factor: float) -> Step:
    if mask.shape != out_grad.shape:
        mask = ops.cast(ops.expand(ops.cast(mask, bool_), list(out_grad.shape)), uint8)
    return ops.dropout_grad(mask, out_grad, 1 - 1 / factor, False, "upscale_in_train")


def _cross_entropy(
    logits: Step, label: Step, *, soft_label: bool, ignore_index: int, axis: int
) -> tuple[Step, Step]:
    label = _as(label, logits.dtype) if soft_label else label
    options = soft_label, True, True, ignore_index, axis
    results = ops.cross_entropy_with_softmax(logits, label, *options)
    return results[0], results[1]


def _cross_entropy_grad(
    label: Step, softmax: Step, loss_grad: Step, *, soft_label: bool, ignore_index: int, axis: int
) -> Step:
    label = _as(label, softmax.dtype) if soft_label else label
    options = soft_label, True, True, ignore_index, axis
    return ops.cross_entropy_with_softmax_grad(label, ops.assign(softmax), loss_grad, *options)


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
    # After a find Paddle's `out` is rubbish. To excuse that would also excuse a wrong `found`.
    return paddle.where(found, ops.scale(x, 1 / scale, 0.0, True), results[0][0]), found


CALLS: Calls = {
    "batch_norm": _batch_norm,
    "batch_norm_grad": _batch_norm_grad,
    "layer_norm": _layer_norm,
    "dropout": _dropout,
    "dropout_grad": _dropout_grad,
    "cross_entropy_with_softmax": _cross_entropy,
    "cross_entropy_with_softmax_grad": _cross_entropy_grad,
    "sgd": _sgd,
    "momentum": _momentum,
    "adam": _adam("adam_"),
    "adamw": _adam("adamw_"),
    "squared_l2_norm": lambda x: ops.reshape(ops.squared_l2_norm(x), []),
    "check_finite_and_unscale": _check_finite_and_unscale,
}
