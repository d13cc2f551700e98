"""``Model``: the loops over a data set, and saving and loading."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref import jit, serialization
from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, Mismatch
from paddle_ref.core.nests import flattened
from paddle_ref.distributed import get_rank, get_world_size
from paddle_ref.hapi.batches import BatchRunner
from paddle_ref.hapi.callbacks import Callback, LRScheduler, ModelCheckpoint
from paddle_ref.hapi.progress import ProgBarLogger
from paddle_ref.io import DataLoader, Dataset, DistributedBatchSampler
from paddle_ref.model_summary import summary


class Model(BatchRunner):
    """A network with ready-made loops: call ``prepare``, then ``fit``, ``evaluate``, ``predict``.

    A sample holds the network's inputs, and then its labels. ``inputs`` is an ``InputSpec`` for
    each input. Without it, the arguments of ``forward`` say how many there are.
    """

    stop_training = False  # a callback may set it

    def fit(
        self,
        train_data: Any = None,
        eval_data: Any = None,
        batch_size: Any = 1,
        epochs: int = 1,
        eval_freq: int = 1,
        log_freq: int = 10,
        save_dir: str | None = None,
        save_freq: int = 1,
        verbose: int = 2,
        drop_last: bool = False,
        shuffle: bool = True,
        num_workers: int = 0,
        callbacks: Any = None,
        accumulate_grad_batches: int = 1,
        num_iters: int | None = None,
    ) -> None:
        """Train for some epochs, or for ``num_iters`` batches, on a data set or a loader."""
        sizes = checks.listed(batch_size)  # one for training, and perhaps one for evaluation
        loader = _loader(train_data, sizes[0], num_workers, shuffle, drop_last, is_shared=True)
        tests = None if eval_data is None else _loader(eval_data, sizes[-1], num_workers)
        every, steps = (
            checks.positive("fit", "accumulate_grad_batches", accumulate_grad_batches),
            _length(loader),
        )
        if num_iters is not None and steps:
            epochs, steps = -(-num_iters // steps), min(steps, num_iters)
        usual = [
            ProgBarLogger(log_freq, verbose),
            ModelCheckpoint(save_freq, save_dir),
            LRScheduler(),
        ]
        params = {"batch_size": sizes[0], "epochs": epochs, "steps": steps, "verbose": verbose}
        tell = self._listeners(callbacks, usual, params | {"save_dir": save_dir})
        self.stop_training, left = False, num_iters
        logs: dict[str, Any] = {}
        tell("train_begin", logs)
        for epoch in range(epochs):
            tell("epoch_begin", epoch, logs := {})
            for step, fields in self._batches("train", loader, left, tell, logs):
                update = (step + 1) % every == 0 or step + 1 in (steps, left)
                self._log(logs, self.train_batch(*self._split(fields, True), update))
            tell("epoch_end", epoch, logs)
            if tests is not None and epoch % checks.positive("fit", "eval_freq", eval_freq) == 0:
                self._evaluate(tests, None, tell)
            left = None if left is None else left - logs.get("step", -1) - 1
            if self.stop_training or left == 0:
                break
        tell("train_end", logs)

    def evaluate(
        self,
        eval_data: Any,
        batch_size: int = 1,
        log_freq: int = 10,
        verbose: int = 2,
        num_workers: int = 0,
        callbacks: Any = None,
        num_iters: int | None = None,
    ) -> dict[str, Any]:
        """The metrics over all the data, by name. As in Paddle, ``loss`` is the last batch's."""
        tell = self._listeners(callbacks, [ProgBarLogger(log_freq, verbose)], {"verbose": verbose})
        logs = self._evaluate(_loader(eval_data, batch_size, num_workers), num_iters, tell)
        return {name: logs[name] for name in self._names() if name in logs}

    def predict(
        self,
        test_data: Any,
        batch_size: int = 1,
        num_workers: int = 0,
        stack_outputs: bool = False,
        verbose: int = 1,
        callbacks: Any = None,
    ) -> list[Any]:
        """For each output of the network, an array for each batch, or one for all of them."""
        loader = _loader(test_data, batch_size, num_workers)
        tell = self._listeners(callbacks, [ProgBarLogger(1, verbose)], {"verbose": verbose})
        logs: dict[str, Any] = {"steps": _length(loader)}
        tell("predict_begin", logs)
        batches = self._batches("predict", loader, None, tell, logs)
        results = [self.predict_batch(self._split(fields, False)[0]) for _, fields in batches]
        tell("predict_end", logs)
        return [np.vstack(each) if stack_outputs else each for each in zip(*results, strict=True)]

    def save(self, path: Any, training: bool = True) -> None:
        """Write ``path.pdparams`` and ``path.pdopt``. Without ``training``, export instead."""
        if get_rank() != 0:
            return
        if not training:
            if not (specs := self._inputs or self._seen_inputs):
                raise InvalidArgument("To export, give Model its inputs, or run one batch first.")
            jit.save(self.network, path, specs)
            return
        serialization.save(self.network.state_dict(), f"{path}.pdparams")
        if self._optimizer is not None:
            serialization.save(self._optimizer.state_dict(), f"{path}.pdopt")
        if self._scaler.is_enable():
            serialization.save(self._scaler.state_dict(), f"{path}.pdscaler")

    def load(self, path: Any, skip_mismatch: bool = False, reset_optimizer: bool = False) -> None:
        """Read what ``save`` wrote. With ``skip_mismatch``, a wrong weight only warns."""
        stem = str(path).removesuffix(".pdparams").removesuffix(".pdopt")
        own, saved = self.network.state_dict(), serialization.load(f"{stem}.pdparams")
        wanted = {name: values for name, values in saved.items() if name in own}
        self.network.set_state_dict(wanted, strict=not skip_mismatch)
        for owner, suffix in ((self._optimizer, "pdopt"), (self._scaler, "pdscaler")):
            if owner and not reset_optimizer and Path(f"{stem}.{suffix}").exists():
                owner.set_state_dict(serialization.load(f"{stem}.{suffix}"))

    def summary(self, input_size: Any = None, dtype: Any = None) -> dict[str, Any]:
        """Print a table of the network's layers, and return the numbers of its parameters."""
        return summary(self.network, input_size or self._inputs or self._seen_inputs, dtype)

    def _evaluate(self, loader: Any, most: int | None, tell: Any) -> dict[str, Any]:
        steps = _length(loader)
        tell("eval_begin", {"steps": steps and min(steps, most or steps), "metrics": self._names()})
        logs: dict[str, Any] = {}
        for _, fields in self._batches("eval", loader, most, tell, logs):
            self._log(
                logs, self.eval_batch(*self._split(fields, bool(self._loss or self._metrics)))
            )
        tell("eval_end", logs)
        return logs

    def _batches(
        self, mode: str, loader: Any, most: int | None, tell: Any, logs: dict[str, Any]
    ) -> Iterator[tuple[int, list[Any]]]:
        """Each batch as a flat list. The callbacks are called before and after the loop's body."""
        for metric in self._metrics:
            metric.reset()
        for step, batch in enumerate(itertools.islice(loader, most)):
            fields = flattened(batch)
            tell(f"{mode}_batch_begin", step, logs)
            yield step, fields
            logs |= {"step": step, "batch_size": len(fields[0])}
            tell(f"{mode}_batch_end", step, logs)

    def _log(self, logs: dict[str, Any], results: Any) -> None:
        values = [each for metric in self._metrics for each in checks.listed(metric.accumulate())]
        if self._loss:
            values.insert(0, [float(loss.mean()) for loss in (results[0] if values else results)])
        logs.update(zip(self._names(), values, strict=True))

    def _names(self) -> list[str]:
        names = [name for metric in self._metrics for name in checks.listed(metric.name())]
        return ["loss", *names] if self._loss else names

    def _listeners(self, given: Any, usual: list[Callback], params: dict[str, Any]) -> Any:
        """A function that tells all callbacks of an event. The user's replace usual ones."""
        own = [] if given is None else checks.listed(given)
        callbacks = [
            each for each in usual if not any(isinstance(o, type(each)) for o in own)
        ] + own
        for callback in callbacks:
            callback.set_model(self)
            callback.set_params(params | {"metrics": self._names()})

        def tell(event: str, *arguments: Any) -> None:
            for callback in callbacks:
                getattr(callback, f"on_{event}")(*arguments)

        return tell


def _loader(
    data: Any,
    batch_size: int,
    num_workers: int,
    shuffle: bool = False,
    drop_last: bool = False,
    is_shared: bool = False,
) -> Any:
    """Several workers share the training data. Each evaluates all, so all get the same metrics."""
    if data is None:
        raise Mismatch("Model needs a data set or a loader, but it got None.")
    if not isinstance(data, Dataset):
        return data
    options: dict[str, Any] = {"batch_size": batch_size, "shuffle": shuffle, "drop_last": drop_last}
    if is_shared and get_world_size() > 1:
        options = {"batch_sampler": DistributedBatchSampler(data, **options)}
    return DataLoader(data, num_workers=num_workers, **options)


def _length(loader: Any) -> int | None:
    try:
        return len(loader)
    except (TypeError, ValueError):  # a stream of samples has no length
        return None
