"""Printing how far a loop has come."""

from time import perf_counter
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.distributed import get_rank
from paddle_ref.hapi.callbacks import Callback, Logs

BAR_WIDTH = 30


class ProgBarLogger(Callback):
    """Prints the loss and the metrics every ``log_freq`` steps.

    With ``verbose=1`` it redraws one line with a bar, with 2 it adds lines, and with 0 it is quiet.
    """

    def __init__(self, log_freq: int = 1, verbose: int = 2) -> None:
        super().__init__()
        self.log_freq = checks.positive("ProgBarLogger", "log_freq", log_freq)
        self.verbose, self._done, self._samples = verbose, 0, 0

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._begin(f"Epoch {epoch + 1}/{self.params['epochs']}", self.params["steps"])

    def on_eval_begin(self, logs: Any = None) -> None:
        self._begin("Eval begin...", logs["steps"])

    def on_predict_begin(self, logs: Any = None) -> None:
        self._begin("Predict begin...", logs["steps"])

    def on_train_batch_end(self, step: int, logs: Any = None) -> None:
        self._done, self._samples = step + 1, self._samples + logs["batch_size"]
        if self._done % self.log_freq == 0:
            self._show(logs)

    on_eval_batch_end = on_predict_batch_end = on_train_batch_end

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._end(logs)

    def on_eval_end(self, logs: Logs = None) -> None:
        self._end(logs)
        self._print(f"Eval samples: {self._samples}\n")

    def on_predict_end(self, logs: Logs = None) -> None:
        self._end(logs)
        self._print(f"Predict samples: {self._samples}\n")

    def _begin(self, title: str, steps: int | None) -> None:
        self._steps, self._done, self._samples, self._start = steps, 0, 0, perf_counter()
        self._print(f"{title}\n")

    def _end(self, logs: Logs) -> None:
        if self._done % self.log_freq:
            self._show(logs)
        self._print("\n" if self.verbose == 1 else "")

    def _show(self, logs: Any) -> None:
        line = f"step {self._done}" + (f"/{self._steps}" if self._steps else "")
        if self.verbose == 1 and self._steps:
            line += f" [{'=' * (BAR_WIDTH * self._done // self._steps):.<{BAR_WIDTH}}]"
        for name in filter(logs.__contains__, self.params["metrics"]):
            line += f" - {name}: {' '.join(f'{value:.4f}' for value in np.ravel(logs[name]))}"
        line += f" - {1000 * (perf_counter() - self._start) / self._done:.0f}ms/step"
        self._print(f"\r{line}" if self.verbose == 1 else f"{line}\n")

    def _print(self, text: str) -> None:
        if self.verbose and get_rank() == 0:
            print(text, end="", flush=True)
