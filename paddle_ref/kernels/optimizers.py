"""Optimizer updates. Like all kernels they return new arrays, which dispatch writes back."""

from typing import Any

import numpy as np

from paddle_ref.kernels.define import Array, alias, kernel
from paddle_ref.kernels.errors import SUMS, UPDATES
from paddle_ref.kernels.shapes import scalar


@kernel(outputs=("param",), in_files=False, error=[UPDATES])
def sgd(param: Array, grad: Array, *, learning_rate: float) -> Array:
    return param - learning_rate * grad


@kernel(outputs=("param", "velocity"), in_files=False, error=[UPDATES])
def momentum(
    param: Array,
    grad: Array,
    velocity: Array,
    *,
    learning_rate: float,
    mu: float,
    use_nesterov: bool,
) -> tuple[Array, Array]:
    velocity = mu * velocity + grad
    direction = grad + mu * velocity if use_nesterov else velocity
    return param - learning_rate * direction, velocity


_ADAM_STATE = ("param", "moment1", "moment2", "beta1_pow", "beta2_pow", "moment2_max")


@kernel(outputs=_ADAM_STATE, in_files=False, error=[UPDATES])
def adam(
    param: Array,
    grad: Array,
    moment1: Array,
    moment2: Array,
    beta1_pow: Array,
    beta2_pow: Array,
    moment2_max: Array | None,
    *,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> tuple[Array | None, ...]:
    """The powers of beta correct the moments' bias towards zero. ``moment2_max`` is for AMSGrad."""
    moment1 = beta1 * moment1 + (1 - beta1) * grad
    moment2 = beta2 * moment2 + (1 - beta2) * grad * grad
    moment2_max = None if moment2_max is None else np.maximum(moment2_max, moment2)
    spread = np.sqrt((moment2 if moment2_max is None else moment2_max) / (1 - beta2_pow[0]))
    param = param - learning_rate / (1 - beta1_pow[0]) * moment1 / (spread + epsilon)
    return param, moment1, moment2, beta1_pow * beta1, beta2_pow * beta2, moment2_max


@kernel(outputs=_ADAM_STATE, in_files=False, error=[UPDATES])
def adamw(
    param: Array, grad: Array, *state: Array, decay: float, learning_rate: float, **attrs: Any
) -> tuple[Array | None, ...]:
    """Adam with decoupled weight decay, which does not enter the moments."""
    shrunk = param * (1 - learning_rate * decay)
    return adam(shrunk, grad, *state, learning_rate=learning_rate, **attrs)


@kernel(outputs=("param", "velocity", "mean_square", "mean_grad"), in_files=False, error=[UPDATES])
def rmsprop(
    param: Array,
    grad: Array,
    velocity: Array,
    mean_square: Array,
    mean_grad: Array | None,
    *,
    learning_rate: float,
    rho: float,
    epsilon: float,
    mu: float,
) -> tuple[Array | None, ...]:
    """Each gradient is divided by its running root mean square or, with ``mean_grad``, by its
    running standard deviation.
    """
    mean_square = spread = rho * mean_square + (1 - rho) * grad * grad
    if mean_grad is not None:
        mean_grad = rho * mean_grad + (1 - rho) * grad
        spread = mean_square - mean_grad * mean_grad
    velocity = mu * velocity + learning_rate * grad / np.sqrt(spread + epsilon)
    return param - velocity, velocity, mean_square, mean_grad


# Paddle has kernels of their own for many parameters at once, and for a sparse gradient.
for _op in ("momentum", "adam"):
    alias(f"merged_{_op}", _op, in_files=False)
for _op in ("sgd", "momentum", "adam"):
    alias(f"{_op}_dense_param_sparse_grad", _op, in_files=False)


@kernel(shape=scalar, error=[SUMS])
def squared_l2_norm(x: Array) -> Array:
    return np.square(x).sum()


@kernel(outputs=("out", "found_inf"), in_files=False)
def check_finite_and_unscale(x: Array, *, scale: float) -> tuple[Array, Array]:
    return x / scale, np.asarray(not np.isfinite(x).all())
