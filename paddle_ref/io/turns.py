"""A worker that takes turns with the program, for where it cannot be a process.

Its batches are those that a process would give, but nothing is read in parallel.
"""

import copy
import dataclasses
import queue
import random
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from paddle_ref.io.datasets import Dataset, IterableDataset
from paddle_ref.io.workers import Answer, Job, Mark, timed_out
from paddle_ref.kernels.seeds import SEEDS


class TurnTaker:
    """A thread that reads only while the program waits for it, and then has the random streams."""

    def __init__(self, job: Job) -> None:
        # A stream keeps a position, and worker_init_fn may give each worker a range of its own.
        must_copy = isinstance(job.info.dataset, IterableDataset) or job.init is not None
        info = dataclasses.replace(job.info, dataset=_own_copy(job.info.dataset, must_copy))
        self._streams = _random_streams()
        self._requests: deque[Any] = deque()
        self._turns: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        # A daemon, so that a data set that hangs cannot keep the program from ending.
        self._thread = threading.Thread(
            target=_work,
            args=(dataclasses.replace(job, info=info), self._turns, self._answers),
            name="DataLoader",
            daemon=True,
        )
        self._thread.start()
        self._stop = weakref.finalize(self, self._turns.put, Mark.END)

    @property
    def unanswered(self) -> int:
        return len(self._requests)

    def ask(self, request: Any) -> None:
        self._requests.append(request)

    def answer(self, timeout: float) -> Answer:
        programs = _random_streams()
        try:
            _set_random_streams(*self._streams)
            self._turns.put(self._requests.popleft())
            return self._answers.get(timeout=timeout or None)
        except queue.Empty:
            raise timed_out(timeout) from None
        finally:
            self._streams = _random_streams()
            _set_random_streams(*programs)

    def close(self) -> None:
        self._stop()

    def join(self, deadline: float) -> None:
        self._thread.join(deadline - time.monotonic())


def _work(job: Job, turns: queue.SimpleQueue[Any], answers: queue.SimpleQueue[Answer]) -> None:
    while (request := turns.get()) is not Mark.END:
        try:
            answers.put(Answer(job.answer(request)))
        except BaseException as error:
            answers.put(Answer(error=error))


def _random_streams() -> tuple[Any, Any, Any]:
    return random.getstate(), np.random.get_state(legacy=False), SEEDS.getstate()


def _set_random_streams(python: Any, numpy: Any, ops: Any) -> None:
    random.setstate(python)
    np.random.set_state(numpy)
    SEEDS.setstate(ops)


def _own_copy(dataset: Any, must_copy: bool) -> Any:
    """New containers, generators and inner data sets. Arrays, files and all else are shared.

    A deep copy would fail on a lock, and would multiply the data by the number of workers.
    """
    copies: dict[int, Any] = {}

    def copied(value: Any) -> Any:
        if id(value) in copies:
            return copies[id(value)]
        if type(value) in (random.Random, np.random.RandomState, np.random.Generator):
            return copies.setdefault(id(value), copy.deepcopy(value))
        if type(value) in (list, dict, set):
            twin = copies[id(value)] = value.copy()
            for key, item in _items(value):
                twin[key] = copied(item)
            return twin
        if not (value is dataset or isinstance(value, Dataset)) or not hasattr(value, "__dict__"):
            return value
        # A copy's __del__ would close a file that the original still needs.
        if hasattr(type(value), "__del__") and not (must_copy and value is dataset):
            return value
        try:
            twin = copies[id(value)] = copy.copy(value)
        except Exception:  # only one worker reads at a time, so sharing it mixes up no samples
            return value
        vars(twin).update({name: copied(item) for name, item in vars(twin).items()})
        return twin

    own = copied(dataset)
    copies.clear()  # `copied` refers to itself, so they would wait for the garbage collector
    return own


def _items(container: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(container, dict):
        return container.items()
    return enumerate(container) if isinstance(container, list) else ()
