"""Gradient descent, plain and with momentum."""

from collections.abc import Iterable, Sequence
from typing import Any

from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer.base import Optimizer, is_sparse, with_decay
from paddle_ref.optimizer.groups import Group
from paddle_ref.regularizer import L1Decay


class SGD(Optimizer):
    """Stochastic gradient descent: each step subtracts ``learning_rate * grad`` from a
    parameter.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, multi_precision)

    def _update(
        self, parameter: Tensor, weight: Tensor, grad: Tensor, rate: float, group: Group
    ) -> None:
        decayed = with_decay(parameter, weight, grad, self._weight_decay)
        sparse = is_sparse(parameter) and decayed is grad  # decay reaches every row
        self._launch("sgd", parameter, weight, decayed, sparse=sparse, learning_rate=rate)


class Momentum(Optimizer):
    """Gradient descent along a velocity, which each step sets to ``momentum * velocity + grad``."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        momentum: float = 0.9,
        parameters: Iterable[Any] | None = None,
        use_nesterov: bool = False,
        weight_decay: Any = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        options = {"momentum": momentum, "use_nesterov": use_nesterov, "rescale_grad": rescale_grad}
        super().__init__(
            learning_rate, parameters, weight_decay, grad_clip, multi_precision, **options
        )
        self._is_merged = use_multi_tensor

    def _slots(self) -> Sequence[str]:
        return ["velocity"]

    def _update(
        self, parameter: Tensor, weight: Tensor, grad: Tensor, rate: float, group: Group
    ) -> None:
        with inner_steps():  # Paddle's kernel does this, and it also adds an L2 decay
            grad = grad.astype(weight.dtype)
            grad = grad if group["rescale_grad"] == 1 else grad.scale(group["rescale_grad"])
        decay = vars(parameter).get("regularizer") or group["weight_decay"]
        with inner_steps(not isinstance(decay, L1Decay)):
            grad = with_decay(parameter, weight, grad, decay)
        attrs = {"mu": float(group["momentum"]), "use_nesterov": group["use_nesterov"]}
        tensors = parameter, weight, grad, self._slot(parameter, "velocity", weight)
        self._launch("momentum", *tensors, sparse=is_sparse(parameter), learning_rate=rate, **attrs)
