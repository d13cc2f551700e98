"""What a callback can react to, and the callbacks that steer training."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.optimizer import lr

Logs = dict[str, Any] | None


class Callback:
    """Subclass it, and write the methods for the moments that interest you.

    ``self.model`` is the ``Model``. ``logs`` holds the loss and the metrics so far.
    """

    def __init__(self) -> None:
        self.model: Any = None
        self.params: dict[str, Any] = {}

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def set_model(self, model: Any) -> None:
        self.model = model

    def on_train_begin(self, logs: Logs = None) -> None: ...
    def on_train_end(self, logs: Logs = None) -> None: ...
    def on_eval_begin(self, logs: Logs = None) -> None: ...
    def on_eval_end(self, logs: Logs = None) -> None: ...
    def on_predict_begin(self, logs: Logs = None) -> None: ...
    def on_predict_end(self, logs: Logs = None) -> None: ...
    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None: ...
    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None: ...
    def on_train_batch_begin(self, step: int, logs: Logs = None) -> None: ...
    def on_train_batch_end(self, step: int, logs: Logs = None) -> None: ...
    def on_eval_batch_begin(self, step: int, logs: Logs = None) -> None: ...
    def on_eval_batch_end(self, step: int, logs: Logs = None) -> None: ...
    def on_predict_batch_begin(self, step: int, logs: Logs = None) -> None: ...
    def on_predict_batch_end(self, step: int, logs: Logs = None) -> None: ...


class ModelCheckpoint(Callback):
    """Saves the model in ``save_dir`` after every ``save_freq`` epochs, and last as ``final``."""

    def __init__(self, save_freq: int = 1, save_dir: str | None = None) -> None:
        super().__init__()
        self.save_freq = checks.positive("ModelCheckpoint", "save_freq", save_freq)
        self.save_dir = save_dir

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.save_dir and epoch % self.save_freq == 0:
            self.model.save(Path(self.save_dir, str(epoch)))

    def on_train_end(self, logs: Logs = None) -> None:
        if self.save_dir:
            self.model.save(Path(self.save_dir, "final"))


class LRScheduler(Callback):
    """Steps the optimizer's schedule of learning rates after each batch, or after each epoch."""

    def __init__(self, by_step: bool = True, by_epoch: bool = False) -> None:
        super().__init__()
        if by_step and by_epoch:
            raise InvalidArgument("LRScheduler: with by_epoch=True, also pass by_step=False.")
        self.by_step, self.by_epoch = by_step, by_epoch

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        if self.by_step:
            self._step(logs)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        if self.by_epoch:
            self._step(logs)

    def _step(self, logs: Any) -> None:
        schedule = self.model._optimizer._learning_rate
        if isinstance(schedule, lr.ReduceOnPlateau):
            schedule.step(logs["loss"][0])
        elif isinstance(schedule, lr.LRScheduler):
            schedule.step()


class EarlyStopping(Callback):
    """Ends training when ``monitor`` has not improved in ``patience`` evaluations.

    With the mode ``auto``, a number whose name contains ``acc`` should rise, and others fall.
    """

    def __init__(
        self,
        monitor: str = "loss",
        mode: str = "auto",
        patience: int = 0,
        verbose: int = 1,
        min_delta: float = 0,
        baseline: float | None = None,
        save_best_model: bool = True,
    ) -> None:
        super().__init__()
        checks.one_of("EarlyStopping", "mode", mode, ["auto", "min", "max"])
        self._sign = 1 if mode == "max" or (mode == "auto" and "acc" in monitor) else -1
        self.monitor, self.patience, self.verbose = monitor, patience, verbose
        self.min_delta, self.baseline = abs(min_delta), baseline
        self.save_best_model, self.stopped_epoch = save_best_model, 0
        self.on_train_begin()

    def on_train_begin(self, logs: Logs = None) -> None:
        self.wait_epoch = 0
        self.best_value = -self._sign * math.inf if self.baseline is None else self.baseline

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.stopped_epoch = epoch

    def on_eval_end(self, logs: Logs = None) -> None:
        if not logs or self.monitor not in logs:
            warnings.warn(f"EarlyStopping: the logs have no {self.monitor!r}.", stacklevel=2)
            return
        value = float(np.ravel(logs[self.monitor])[0])
        self.wait_epoch += 1
        if self._sign * (value - self.best_value) > self.min_delta:
            self.best_value, self.wait_epoch = value, 0
            if self.save_best_model and self.params.get("save_dir"):
                self.model.save(Path(self.params["save_dir"], "best_model"))
        if self.wait_epoch >= max(self.patience, 1):
            self.model.stop_training = True
            if self.verbose:
                print(f"Epoch {self.stopped_epoch + 1}: Early stopping.")
