"""Gradient descent, plain and with momentum."""

from collections.abc import Iterable
from typing import Any

from paddle_ref.eager import checks
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer.base import Optimizer, update


class SGD(Optimizer):
    def __init__(
        self,
        learning_rate: float = 0.001,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        checks.left_at_default("SGD", multi_precision=not multi_precision)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)

    def _update(self, parameter: Tensor, grad: Tensor, rate: float, group: dict[str, Any]) -> None:
        update("sgd", [parameter, grad], [parameter], learning_rate=rate)


class Momentum(Optimizer):
    def __init__(
        self,
        learning_rate: float = 0.001,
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
        checks.left_at_default("Momentum", multi_precision=not multi_precision)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        options = {"momentum": momentum, "use_nesterov": use_nesterov, "rescale_grad": rescale_grad}
        self._groups = [options | group for group in self._groups]

    def _gradient(self, parameter: Any, group: dict[str, Any]) -> Tensor:
        factor = group["rescale_grad"]
        return parameter.grad if factor == 1 else parameter.grad.scale(factor)

    def _update(self, parameter: Tensor, grad: Tensor, rate: float, group: dict[str, Any]) -> None:
        velocity = self._accumulator(parameter, "velocity")
        update(
            "momentum",
            [parameter, grad, velocity],
            [parameter, velocity],
            learning_rate=rate,
            mu=float(group["momentum"]),
            use_nesterov=group["use_nesterov"],
        )
