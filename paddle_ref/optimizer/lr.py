"""``paddle.optimizer.lr``: learning rates that change as ``step`` is called."""

import bisect
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, Unimplemented
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = [
    "CosineAnnealingDecay",
    "ExponentialDecay",
    "LRScheduler",
    "LambdaDecay",
    "LinearWarmup",
    "MultiStepDecay",
    "NoamDecay",
    "OneCycleLR",
    "PiecewiseDecay",
    "PolynomialDecay",
    "ReduceOnPlateau",
    "StepDecay",
]


class LRScheduler:
    """Subclass it, and compute the rate from ``base_lr`` and ``last_epoch`` in ``get_lr``."""

    def __init__(
        self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        if checks.number(type(self).__name__, "learning_rate", learning_rate) < 0:
            raise InvalidArgument(f"The learning rate must not be negative: {learning_rate}.")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose
        self.step()

    def __call__(self) -> float:
        return self.last_lr

    def get_lr(self) -> float:
        raise Unimplemented(f"{type(self).__name__} does not define get_lr.")

    def step(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self.last_lr = self.get_lr()
        self._announce()

    def _announce(self) -> None:
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} gives the rate {self.last_lr}.")

    def state_keys(self) -> None:
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, Any]:
        self.state_keys()
        return {key: getattr(self, key) for key in self.keys}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self.state_keys()
        if missing := [key for key in self.keys if key not in state_dict]:
            raise InvalidArgument(f"The scheduler's state lacks {missing[0]}.")
        for key in self.keys:
            setattr(self, key, state_dict[key])

    set_dict = set_state_dict


class PiecewiseDecay(LRScheduler):
    """Starts at ``values[0]``, and moves to the next value at each epoch in ``boundaries``."""

    def __init__(
        self,
        boundaries: Sequence[int],
        values: Sequence[float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not boundaries or len(values) <= len(boundaries):
            raise InvalidArgument("PiecewiseDecay needs a boundary, and one value more than those.")
        self.boundaries, self.values = boundaries, values
        super().__init__(last_epoch=last_epoch, verbose=verbose)

    def get_lr(self) -> float:
        passed = bisect.bisect_right(self.boundaries, self.last_epoch)
        return self.values[passed if passed < len(self.boundaries) else -1]


class StepDecay(LRScheduler):
    """Multiplies the learning rate by ``gamma`` once every ``step_size`` epochs."""

    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.step_size = checks.positive("StepDecay", "step_size", step_size)
        self.gamma = _below_one("StepDecay", "gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """Multiplies the rate by ``gamma`` at each of the ``milestones``."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if any(later <= earlier for earlier, later in itertools.pairwise(milestones)):
            raise InvalidArgument(f"MultiStepDecay: the milestones {milestones} must rise.")
        self.milestones, self.gamma = milestones, _below_one("MultiStepDecay", "gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect.bisect_right(self.milestones, self.last_epoch)


class ExponentialDecay(LRScheduler):
    """Multiplies the rate by ``gamma`` at every step."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = _below_one("ExponentialDecay", "gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class PolynomialDecay(LRScheduler):
    """Falls to ``end_lr`` in ``decay_steps``. With ``cycle``, it then rises and falls again."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.decay_steps = checks.positive("PolynomialDecay", "decay_steps", decay_steps)
        self.end_lr, self.power, self.cycle = end_lr, power, cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycles = max(math.ceil(self.last_epoch / self.decay_steps), 1) if self.cycle else 1
        left = max(1 - self.last_epoch / (self.decay_steps * cycles), 0)
        return self.end_lr + (self.base_lr - self.end_lr) * left**self.power


class NoamDecay(LRScheduler):
    """The Transformer's schedule: a linear warm-up, then a decay by the inverse square root."""

    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        learning_rate: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.d_model, self.warmup_steps = (
            checks.positive("NoamDecay", "d_model", d_model),
            warmup_steps,
        )
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        share = min(max(self.last_epoch, 1) ** -0.5, self.last_epoch * self.warmup_steps**-1.5)
        return self.base_lr * self.d_model**-0.5 * share


class LambdaDecay(LRScheduler):
    """Multiplies the first rate by what your function gives for the number of the step."""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class OneCycleLR(LRScheduler):
    """Rises to ``max_learning_rate``, and then falls to ``end_learning_rate``."""

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        op, start = "OneCycleLR", max_learning_rate / divide_factor
        self.total_steps = checks.positive(op, "total_steps", total_steps)
        self.anneal_strategy = checks.one_of(
            op, "anneal_strategy", anneal_strategy, ["cos", "linear"]
        )
        if not 0 <= phase_pct <= 1 or (three_phase and phase_pct >= 0.5):
            raise InvalidArgument(
                f"{op}: phase_pct, {phase_pct}, leaves no steps for the last fall."
            )
        # The steps at which the phases begin and end, with the rates there.
        self.corners = [(0.0, start), (phase_pct * total_steps - 1, max_learning_rate)]
        self.corners += [(2 * phase_pct * total_steps - 2, start)] * three_phase
        self.corners += [(total_steps - 1, end_learning_rate)]
        super().__init__(start, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch > self.total_steps:
            raise InvalidArgument(f"OneCycleLR: it has only {self.total_steps} steps.")
        phases = [(a, b) for a, b in itertools.pairwise(self.corners) if a[0] < b[0]]
        phases = phases or [((0, self.base_lr), (1, self.corners[-1][1]))]
        (begin, first), (end, last) = next(
            (p for p in phases if self.last_epoch <= p[1][0]), phases[-1]
        )
        done = (self.last_epoch - begin) / (end - begin)
        share = (1 - math.cos(math.pi * done)) / 2 if self.anneal_strategy == "cos" else done
        return first + (last - first) * share


class ReduceOnPlateau(LRScheduler):
    """Multiplies the rate by ``factor`` when the number given to ``step`` stops improving."""

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        op = "ReduceOnPlateau"
        self.mode = checks.one_of(op, "mode", mode.lower(), ["min", "max"])
        self.threshold_mode = checks.one_of(
            op, "threshold_mode", threshold_mode.lower(), ["rel", "abs"]
        )
        self.factor, self.patience, self.cooldown = (
            _below_one(op, "factor", factor),
            patience,
            cooldown,
        )
        self.threshold, self.min_lr, self.epsilon, self.verbose = (
            threshold,
            min_lr,
            epsilon,
            verbose,
        )
        self.base_lr = self.last_lr = float(checks.number(op, "learning_rate", learning_rate))
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None

    def state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take the latest loss, or another number that says how well the model does."""
        value = checks.number("ReduceOnPlateau", "metrics", metrics)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self.cooldown_counter > 0:
            self.cooldown_counter -= 1
            return
        self.num_bad_epochs += 1
        if self._is_best(value):
            self.best, self.num_bad_epochs = value, 0
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            if (
                self.last_lr - (lower := max(self.last_lr * self.factor, self.min_lr))
                > self.epsilon
            ):
                self.last_lr = lower
                self._announce()

    def _is_best(self, value: float) -> bool:
        if self.best is None:
            return True
        margin = self.threshold * (self.best if self.threshold_mode == "rel" else 1)
        return value < self.best - margin if self.mode == "min" else value > self.best + margin


class CosineAnnealingDecay(LRScheduler):
    """Lowers the learning rate to ``eta_min`` in ``T_max`` epochs, along half a cosine wave."""

    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.T_max, self.eta_min = checks.positive("CosineAnnealingDecay", "T_max", T_max), eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def step(self, epoch: int | None = None) -> None:
        if epoch is not None:  # after a jump, the previous epoch's rate must be computed
            self.last_lr = self.eta_min + (self.base_lr - self.eta_min) * self._share(epoch - 1)
        super().step(epoch)

    def get_lr(self) -> float:
        """As in Paddle, each rate is computed from the previous one, so a change to it persists."""
        if self.last_epoch == 0:
            return self.base_lr
        before, now = self._share(self.last_epoch - 1), self._share(self.last_epoch)
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # rising from the bottom
            return self.last_lr + (self.base_lr - self.eta_min) * now
        return self.eta_min + (self.last_lr - self.eta_min) * now / before

    def _share(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2


class LinearWarmup(LRScheduler):
    """A linear warm-up, and then ``learning_rate``, which is a number or another scheduler."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if end_lr <= start_lr:
            raise InvalidArgument(f"LinearWarmup: end_lr, {end_lr}, must be above {start_lr}.")
        self.learning_rate, self.start_lr, self.end_lr = learning_rate, start_lr, end_lr
        self.warmup_steps = checks.positive("LinearWarmup", "warmup_steps", warmup_steps)
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return (
                self.start_lr + (self.end_lr - self.start_lr) * self.last_epoch / self.warmup_steps
            )
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, Any]:
        if not isinstance(self.learning_rate, LRScheduler):
            return super().state_dict()
        return super().state_dict() | {"LinearWarmup_LR": self.learning_rate.state_dict()}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().set_state_dict(state_dict)
        if isinstance(self.learning_rate, LRScheduler) and "LinearWarmup_LR" in state_dict:
            self.learning_rate.set_state_dict(state_dict["LinearWarmup_LR"])

    set_dict = set_state_dict


def _below_one(op: str, name: str, factor: float) -> float:
    if factor >= 1:
        raise InvalidArgument(f"{op}: {name} must be below 1, but it is {factor}.")
    return factor


__getattr__ = _missing_names(globals())
