"""Where real Paddle is known to differ from the specification. Such calls still run on it.

Each condition is as specific as we could make it, because a call that matches can no longer fail.
"""

from typing import Any

import numpy as np

from paddle_ref.bridge.guards import has_empty_window
from paddle_ref.dispatch.backend import KnownDifference
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.rnn.stack import Spec

_MODES = ("nearest", "linear", "bilinear", "trilinear", "bicubic")
_INTERPOLATIONS = tuple(
    name + ending
    for name in [*(f"{mode}_interp" for mode in _MODES), "interp_antialias"]
    for ending in ("", "_grad")
)


def _floats(x: Array) -> Array:
    return x.astype(np.float64)


def _has_nan(*arrays: Array, **_: Any) -> bool:
    return any(np.isnan(_floats(array)).any() for array in arrays)


def _has_infinity(x: Array, *_: Array, **__: Any) -> bool:
    return bool(np.isinf(_floats(x)).any())


def _is_far_below_the_top(x: Array, *_: Array, axis: int, **__: Any) -> bool:
    return bool((_floats(x) < _floats(x).max(axis, keepdims=True, initial=-np.inf) - 64).any())


def _reverses_from_a_state(
    x: Array, lengths: Any, reserve: Array, *rest: Any, **attrs: Any
) -> bool:
    spec: Spec = attrs["spec"]
    if spec.directions < 2 or lengths is None or (lengths == len(x)).all():
        return False
    batch, hidden = x.shape[1], rest[4].shape[1]
    c_start = (batch + int(lengths.sum())) * hidden
    starts = [0, c_start] if spec.mode == "LSTM" else [0]
    return any(reserve[1::2, start : start + batch * hidden].any() for start in starts)


# Paddle leaves these open or chooses otherwise, so a card may too.
CONVENTIONS = [
    KnownDifference(
        (
            *("relu", "leaky_relu_grad", "argmax", "argmin", "max_grad", "min_grad"),
            *("maximum_grad", "minimum_grad", "remainder_grad", "pool2d", "pool2d_grad"),
            *("max_pool2d_with_index", "max_pool2d_with_index_grad"),
        ),
        "Where an op compares values, real Paddle may pass over a NaN. We let it through.",
        _has_nan,
    ),
    KnownDifference(
        ("leaky_relu_grad",),
        "At exactly 0, real Paddle's leaky_relu has the slope of the positive side. Ours has that "
        "of the negative side.",
        lambda x, *_, **__: (x == 0).any(),
    ),
    KnownDifference(
        ("log_softmax", "cross_entropy_with_softmax"),
        "Real Paddle clips a logit at 64 below the largest, so a log-probability stops near -64.",
        _is_far_below_the_top,
    ),
    KnownDifference(
        ("reshape", "flatten", "reshape_grad", "squeeze_grad"),
        "Real Paddle copies a tensor without axes when it reshapes it. Ours stays a view.",
        lambda x, **_: not x.ndim,
    ),
    KnownDifference(
        ("pool2d",),
        "A window that lies wholly in the padding has the mean NaN in real Paddle, and 0 here.",
        has_empty_window,
    ),
    KnownDifference(
        ("batch_norm", "batch_norm_grad"),
        "An empty batch leaves real Paddle's statistics alone, and makes ours NaN.",
        lambda x, *_, **__: not x.size,
    ),
    KnownDifference(
        ("pool2d_grad",),
        "Real Paddle's gradient of a mean pool divides in float32, even for float64 images.",
        lambda x, *_, pool: x.dtype == np.float64 and pool.kind != "max",
    ),
    KnownDifference(
        ("prior_box", "selu_grad"),
        "Real Paddle holds this op's constants in float32, even for float64 inputs.",
        lambda x, *_, **__: x.dtype == np.float64,
    ),
    KnownDifference(
        ("p_norm", "p_norm_grad"),
        "Real Paddle holds 1 / p in float32, even for float64 inputs.",
        lambda x, *_, order, **__: x.dtype == np.float64 and abs(order) not in (0, 1, 2, np.inf),
    ),
    KnownDifference(
        ("prod_grad",),
        "Where a factor is zero, real Paddle's gradient is NaN. Ours is the product of the others.",
        lambda x, *_, **__: not x.all(),
    ),
    KnownDifference(
        _INTERPOLATIONS,
        "Real Paddle computes the sampling positions in float32, even for float64 images.",
        lambda x, **_: x.dtype == np.float64,
    ),
]

# Bugs in Paddle's CPU kernels. A card has its own kernels, so these do not apply to it.
CPU_FAULTS = [
    KnownDifference(
        ("silu_grad",),
        "Real Paddle's gradient of silu is NaN where exp(-x) overflows. It should be 0.",
        lambda x, _: (_floats(x) < (-709 if x.dtype == np.float64 else -88)).any(),
    ),
    KnownDifference(
        ("sqrt", "pow", "logsumexp", "abs_grad", "silu_grad", "hardswish_grad", "remainder_grad"),
        "For an infinite input, real Paddle may give NaN where we have a value, or the reverse.",
        _has_infinity,
    ),
    KnownDifference(
        ("rnn_grad",),
        "With ragged lengths and an initial state that is not zero, real Paddle's gradients for "
        "the reverse direction are wrong. Ours agree with finite differences.",
        _reverses_from_a_state,
    ),
    KnownDifference(
        ("group_norm_grad",),
        "Without a weight, real Paddle's gradient is wrong. Ours agrees with finite differences.",
        lambda x, weight, *_, **__: weight is None,
    ),
    KnownDifference(
        ("roi_align_grad",),
        "Real Paddle's gradient widens an aligned box to one pixel, although its result does not.",
        lambda boxes, *_, bins, **__: (
            bins.aligned and ((boxes[:, 2:] - boxes[:, :2]) * bins.scale < 1).any()
        ),
    ),
    KnownDifference(
        ("box_coder",),
        "Real Paddle misreads a list of variances when it decodes in float64.",
        lambda x, *_, decodes, variance, **__: x.dtype == np.float64 and decodes and variance,
    ),
    KnownDifference(
        ("scale",),
        "Real Paddle rounds the factor to float16 first, so one above 65504 gives an infinity.",
        lambda x, factor, **_: x.dtype == np.float16 and abs(factor) > 65504,
    ),
    KnownDifference(
        ("bicubic_interp_grad",),
        "Real Paddle adds up this gradient in bfloat16, rounding after every term. We round once.",
        lambda out_grad, **_: out_grad.dtype.name == "bfloat16",
    ),
    KnownDifference(
        ("mean",),
        "Real Paddle takes the mean of integers in float32, which cannot hold the large ones.",
        lambda x, **_: x.dtype.kind == "i" and np.abs(_floats(x)).sum() >= 2**24,
    ),
]
