"""``paddle.optimizer.lr``: learning rates that change as ``step`` is called."""

import bisect
import math
from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, Unimplemented
from paddle_ref.core.errors import missing_names as _missing_names

__all__ = ["CosineAnnealingDecay", "LRScheduler", "LinearWarmup", "PiecewiseDecay", "StepDecay"]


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
    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if gamma >= 1:
            raise InvalidArgument(f"StepDecay: gamma must be below 1, but it is {gamma}.")
        self.step_size, self.gamma = checks.positive("StepDecay", "step_size", step_size), gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class CosineAnnealingDecay(LRScheduler):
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
        if epoch is not None:  # a jump has no last rate to go on from
            self.last_lr = self.eta_min + (self.base_lr - self.eta_min) * self._share(epoch - 1)
        super().step(epoch)

    def get_lr(self) -> float:
        """As in Paddle, each rate follows from the last, so a change to that carries on."""
        if self.last_epoch == 0:
            return self.base_lr
        before, now = self._share(self.last_epoch - 1), self._share(self.last_epoch)
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # rising from the bottom
            return self.last_lr + (self.base_lr - self.eta_min) * now
        return self.eta_min + (self.last_lr - self.eta_min) * now / before

    def _share(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2


class LinearWarmup(LRScheduler):
    """A straight rise, and then ``learning_rate``, which is a number or another scheduler."""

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


__getattr__ = _missing_names(globals())
