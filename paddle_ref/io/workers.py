"""Threads that read batches ahead. Decoding and NumPy release the interpreter's lock."""

import contextvars
import queue
import random
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_ref.core.errors import Error

END = object()  # what a reader returns when its stream has run out


class TimedOut(Error, TimeoutError, RuntimeError):
    """A worker took longer over a batch than the loader allows."""


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    dataset: Any
    seed: int


_info: contextvars.ContextVar[WorkerInfo | None] = contextvars.ContextVar("info", default=None)
_generators: contextvars.ContextVar[tuple[Any, Any]] = contextvars.ContextVar(
    "generators", default=(random, np.random)
)


def get_worker_info() -> WorkerInfo | None:
    """Which worker of a ``DataLoader`` is asking, or ``None`` outside of one."""
    return _info.get()


def random_generators() -> tuple[Any, Any]:
    """``random`` and ``np.random``; or a worker's own pair, so that no race decides a draw."""
    return _generators.get()


class Worker:
    """What a worker keeps between epochs: its data set and its random generators."""

    def __init__(self, info: WorkerInfo, init: Callable[[int], Any] | None) -> None:
        self.dataset = info.dataset
        self._python = random.Random(info.seed + info.id)
        self._numpy = np.random.RandomState(np.random.MT19937([info.seed, info.id]))
        self._info = info
        if init is not None:
            contextvars.copy_context().run(self._initialize, init)

    def enter(self) -> None:
        _info.set(self._info)
        _generators.set((self._python, self._numpy))

    def _initialize(self, init: Callable[[int], Any]) -> None:
        """``init`` often sets the global seeds. They must become ours, and not the program's."""
        self.enter()
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.setstate(self._python.getstate())
        np.random.set_state(self._numpy.get_state())
        try:
            init(self._info.id)
            self._python.setstate(random.getstate())
            self._numpy.set_state(np.random.get_state())
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


class Lane:
    """A worker's thread for one epoch. It answers requests in the order in which they came."""

    def __init__(self, worker: Worker, read: Callable[[Any], Any]) -> None:
        self._keys: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        self._closed = False
        # A daemon, so that a data set that hangs cannot keep the program from ending.
        threading.Thread(
            target=self._serve, args=(worker, read), name="DataLoader", daemon=True
        ).start()

    def _serve(self, worker: Worker, read: Callable[[Any], Any]) -> None:
        worker.enter()
        while (key := self._keys.get()) is not END and not self._closed:
            try:
                self._answers.put((read(key), None))
            except BaseException as error:
                self._answers.put((None, error))

    def ask(self, key: Any) -> None:
        self._keys.put(key)

    def answer(self, timeout: float) -> Any:
        try:
            batch, error = self._answers.get(timeout=timeout or None)
        except queue.Empty:
            raise TimedOut(f"DataLoader: no batch came within the timeout, {timeout} s.") from None
        if error is not None:
            raise error
        return batch

    def close(self) -> None:
        self._closed = True
        self._keys.put(END)


def read_ahead(
    lanes: Sequence[Lane], keys: Iterable[Any], depth: int, timeout: float
) -> Iterator[Any]:
    """The batch for each key, in order. The lanes take turns, each at most ``depth`` ahead."""
    waiting: deque[Lane] = deque()
    remaining = iter(keys)

    def ask(lane: Lane) -> None:
        if (key := next(remaining, END)) is not END:
            lane.ask(key)
            waiting.append(lane)

    for lane in list(lanes) * depth:
        ask(lane)
    while waiting:
        lane = waiting.popleft()
        if (batch := lane.answer(timeout)) is not END:
            ask(lane)
            yield batch
