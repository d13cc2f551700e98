"""A config's ``Optimizer`` section. Schedules are written in epochs, and run in steps."""

from dataclasses import dataclass
from typing import Any, Literal

from paddle_ref import optimizer
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.nn import Layer
from paddle_ref.optimizer import lr
from paddle_ref.tools.trainer.schema import Amount, Count, Share


@dataclass(frozen=True, kw_only=True)
class _Schedule:
    learning_rate: Amount
    warmup_epoch: Amount = 0.0
    warmup_start_lr: Amount = 0.0
    by_epoch: bool = False  # the rate changes only between epochs

    def scheduler(self, epochs: int, steps_per_epoch: int) -> lr.LRScheduler:
        """As in PaddleClas, the decay starts to count when the warm-up is over."""
        ticks = 1 if self.by_epoch else steps_per_epoch
        warmup = round(min(self.warmup_epoch, epochs) * ticks)
        decay = self._decay(ticks, max(epochs * ticks - warmup, 1))
        if not warmup:
            return decay
        return lr.LinearWarmup(decay, warmup, self.warmup_start_lr, decay.get_lr())

    def _decay(self, ticks_per_epoch: int, ticks: int) -> lr.LRScheduler:
        return lr.PiecewiseDecay([ticks], [self.learning_rate] * 2)


@dataclass(frozen=True, kw_only=True)
class Constant(_Schedule):
    pass


@dataclass(frozen=True, kw_only=True)
class Piecewise(_Schedule):
    decay_epochs: tuple[Amount, ...] = ()
    values: tuple[Amount, ...] = ()
    learning_rate: Amount = 0.0  # as in PaddleClas, it replaces both lists if it is set

    def __post_init__(self) -> None:
        if self.learning_rate:
            return
        if not self.decay_epochs or len(self.values) != len(self.decay_epochs) + 1:
            raise InvalidArgument("values must have one entry more than decay_epochs.")
        if list(self.decay_epochs) != sorted(self.decay_epochs):
            raise InvalidArgument("decay_epochs must rise.")

    def _decay(self, ticks_per_epoch: int, ticks: int) -> lr.LRScheduler:
        if self.learning_rate:
            return lr.StepDecay(self.learning_rate, 30 * ticks_per_epoch, 0.1)
        boundaries = [round(epoch * ticks_per_epoch) for epoch in self.decay_epochs]
        return lr.PiecewiseDecay(boundaries, list(self.values))


@dataclass(frozen=True, kw_only=True)
class Cosine(_Schedule):
    eta_min: Amount = 0.0

    def _decay(self, ticks_per_epoch: int, ticks: int) -> lr.LRScheduler:
        return lr.CosineAnnealingDecay(self.learning_rate, ticks, self.eta_min)


@dataclass(frozen=True, kw_only=True)
class Step(_Schedule):
    step_size: Count
    gamma: Share

    def _decay(self, ticks_per_epoch: int, ticks: int) -> lr.LRScheduler:
        return lr.StepDecay(self.learning_rate, self.step_size * ticks_per_epoch, self.gamma)


@dataclass(frozen=True)
class Regularizer:
    coeff: Amount
    name: Literal["L2"] = "L2"


@dataclass(frozen=True, kw_only=True)
class _Optimizer:
    lr: Piecewise | Cosine | Step | Constant
    regularizer: Regularizer | None = None
    weight_decay: Amount | None = None
    multi_precision: bool = True  # AMP's level O2 always keeps master weights

    def __post_init__(self) -> None:
        if self.regularizer and self.weight_decay is not None:
            raise InvalidArgument("Give regularizer or weight_decay, not both.")

    def _shared(self, model: Layer) -> dict[str, Any]:
        decay = self.regularizer.coeff if self.regularizer else self.weight_decay
        return {"parameters": model.parameters(), "weight_decay": decay or 0.0}


@dataclass(frozen=True, kw_only=True)
class SGD(_Optimizer):
    def create(self, model: Layer, rate: lr.LRScheduler) -> optimizer.Optimizer:
        return optimizer.SGD(rate, **self._shared(model))


@dataclass(frozen=True, kw_only=True)
class Momentum(_Optimizer):
    momentum: Share
    use_nesterov: bool = False

    def create(self, model: Layer, rate: lr.LRScheduler) -> optimizer.Optimizer:
        shared = self._shared(model)
        return optimizer.Momentum(rate, self.momentum, use_nesterov=self.use_nesterov, **shared)


@dataclass(frozen=True, kw_only=True)
class Adam(_Optimizer):
    beta1: Share = 0.9
    beta2: Share = 0.999
    epsilon: Amount = 1e-8

    def create(self, model: Layer, rate: lr.LRScheduler) -> optimizer.Optimizer:
        return optimizer.Adam(rate, self.beta1, self.beta2, self.epsilon, **self._shared(model))


@dataclass(frozen=True, kw_only=True)
class AdamW(Adam):
    no_weight_decay_name: str = ""  # parts of parameters' names, with spaces between them
    one_dim_param_no_weight_decay: bool = False

    def create(self, model: Layer, rate: lr.LRScheduler) -> optimizer.Optimizer:
        spared = {
            parameter.name
            for key, parameter in model.named_parameters()
            if any(part in key for part in self.no_weight_decay_name.split())
            or (self.one_dim_param_no_weight_decay and parameter.ndim == 1)
        }
        shared = self._shared(model)
        shared["apply_decay_param_fun"] = lambda name: name not in spared
        return optimizer.AdamW(rate, self.beta1, self.beta2, self.epsilon, **shared)


AnyOptimizer = Momentum | SGD | Adam | AdamW
