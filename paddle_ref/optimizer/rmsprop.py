"""RMSProp: each step is divided by the recent size of the gradient."""

from collections.abc import Iterable, Sequence
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer.base import Optimizer, with_decay
from paddle_ref.optimizer.groups import Group


class RMSProp(Optimizer):
    """Divides each gradient by its running root mean square or, with ``centered``, by its running
    standard deviation.
    """

    def __init__(
        self,
        learning_rate: Any,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        if min(rho, epsilon, momentum) < 0:
            raise InvalidArgument("RMSProp: rho, epsilon and momentum must not be negative.")
        options: Any = {"rho": rho, "epsilon": epsilon, "momentum": momentum, "centered": centered}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, **options)

    def _slots(self) -> Sequence[str]:
        return ["momentum", "mean_square", "mean_grad"]

    def _update(
        self, parameter: Tensor, weight: Tensor, grad: Tensor, rate: float, group: Group
    ) -> None:
        grad = with_decay(parameter, weight, grad, self._weight_decay)
        velocity, square, mean = (self._slot(parameter, name, weight) for name in self._slots())
        tensors = parameter, weight, grad, velocity, square, mean if group["centered"] else None
        attrs = {"rho": group["rho"], "epsilon": group["epsilon"], "mu": group["momentum"]}
        self._launch("rmsprop", *tensors, sparse=False, learning_rate=rate, **attrs)
