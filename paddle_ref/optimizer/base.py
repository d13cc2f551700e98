"""What all optimizers share: the parameters, weight decay, and writing an update back."""

from collections.abc import Iterable, Sequence
from typing import Any

from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.dispatch.events import StepEvent, announce
from paddle_ref.dispatch.execute import run, write_back
from paddle_ref.eager import checks
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.creation import zeros_like
from paddle_ref.eager.tensor import Tensor
from paddle_ref.regularizer import L2Decay


class Optimizer:
    """``parameters`` are tensors, or dicts that hold some under ``params`` with own options."""

    def __init__(
        self,
        learning_rate: float,
        parameters: Iterable[Any] | None = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        op = type(self).__name__
        checks.left_at_default(op, grad_clip=grad_clip is None)
        if parameters is None or isinstance(parameters, Tensor | dict):
            raise InvalidArgument(f"{op}: parameters must be a list, such as model.parameters().")
        entries = list(parameters)
        groups = entries if entries and isinstance(entries[0], dict) else [{"params": entries}]
        self._groups = [
            {"weight_decay": weight_decay, **group, "params": list(group["params"])}
            for group in groups
        ]
        self._parameter_list = [p for group in self._groups for p in group["params"]]
        if not all(isinstance(parameter, Tensor) for parameter in self._parameter_list):
            raise InvalidType(f"{op}: each parameter must be a Tensor.")
        self._accumulators: dict[tuple[Tensor, str], Tensor] = {}
        self.set_lr(learning_rate)

    def get_lr(self) -> float:
        return self._learning_rate

    def set_lr(self, value: float) -> None:
        self._learning_rate = float(checks.number(type(self).__name__, "learning_rate", value))

    def step(self) -> None:
        """Update each parameter that has a gradient."""
        with no_grad():
            for group in self._groups:
                for parameter in group["params"]:
                    if parameter.grad is not None and not parameter.stop_gradient:
                        self._step_one(parameter, group)
        announce(StepEvent())

    def minimize(self, loss: Tensor) -> None:
        """The same as ``step``: as in eager Paddle, ``loss.backward()`` has to come first."""
        self.step()

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for parameter in self._parameter_list:
            parameter.clear_gradient(set_to_zero)

    def _step_one(self, parameter: Any, group: dict[str, Any]) -> None:
        own_rate = vars(parameter).get("optimize_attr", {}).get("learning_rate", 1.0)
        rate = self.get_lr() * group.get("learning_rate", own_rate)
        grad = self._gradient(parameter, group)
        if decay := vars(parameter).get("regularizer") or group["weight_decay"]:
            decay = decay if isinstance(decay, L2Decay) else L2Decay(decay)
            grad = grad + decay._gradient(parameter)
        self._update(parameter, grad, rate, group)

    def _gradient(self, parameter: Any, group: dict[str, Any]) -> Tensor:
        return parameter.grad

    def _update(self, parameter: Tensor, grad: Tensor, rate: float, group: dict[str, Any]) -> None:
        raise NotImplementedError

    def _accumulator(self, parameter: Tensor, name: str) -> Tensor:
        """State that belongs to one parameter. It starts at zero, where the parameter is."""
        if (parameter, name) not in self._accumulators:
            self._accumulators[parameter, name] = zeros_like(parameter)
        return self._accumulators[parameter, name]


def update(op: str, inputs: Sequence[Tensor], targets: Sequence[Tensor], **attrs: Any) -> None:
    """Run an update kernel, and write its results over ``targets``, wherever it ran."""
    results = run(op, [tensor._dense for tensor in inputs], attrs)
    for target, result in zip(targets, results, strict=True):
        write_back(target._dense, result)
