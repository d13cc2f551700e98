"""Optimizer updates. Like all kernels they return new arrays, which dispatch writes back."""

from paddle_ref.kernels.define import Array, kernel


@kernel(outputs=("param",))
def sgd(param: Array, grad: Array, *, learning_rate: float) -> Array:
    return param - learning_rate * grad


@kernel(outputs=("param", "velocity"))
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
