"""What a loader's workers do, and how their batches come out in order.

A worker is a process (``processes.py``) or, where it cannot be, takes turns in ours (``turns.py``).
"""

import contextvars
import enum
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from paddle_ref.core.errors import Error
from paddle_ref.eager.ops.random import seed as seed_ops

GRACE = 2.0  # seconds that a dismissed worker has for the batch that it is reading


class TimedOut(Error, TimeoutError, RuntimeError):
    """A worker took longer over a batch than the loader allows."""


def timed_out(timeout: float) -> TimedOut:
    return TimedOut(f"DataLoader: no batch came within the timeout, {timeout} s.")


class Mark(enum.Enum):
    NEW_EPOCH = enum.auto()  # a request that is no key
    END = enum.auto()  # what a reader returns when its stream has run out


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    dataset: Any
    seed: int


_info: contextvars.ContextVar[WorkerInfo | None] = contextvars.ContextVar("info", default=None)


def get_worker_info() -> WorkerInfo | None:
    """Which worker of a ``DataLoader`` is asking, or ``None`` outside of one."""
    return _info.get()


class Answer(NamedTuple):
    batch: Any = None
    error: BaseException | None = None

    def result(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.batch


@dataclass
class Job:
    """One worker's work. ``new_reader`` turns a data set into a function from keys to batches."""

    info: WorkerInfo
    init: Callable[[int], Any] | None
    new_reader: Callable[[Any], Callable[[Any], Any]]

    def __post_init__(self) -> None:
        # An empty one, so that no auto_cast or no_grad around the loop reaches the data set.
        self._context = contextvars.Context()
        self._read: Callable[[Any], Any]

    def answer(self, request: Any) -> Any:
        return self._context.run(self._answer, request)

    def _answer(self, request: Any) -> Any:
        if request is not Mark.NEW_EPOCH:
            return self._read(request)
        if _info.get() is None:
            _info.set(self.info)
            _seed_all(self.info)
            if self.init is not None:
                self.init(self.info.id)
        self._read = self.new_reader(self.info.dataset)
        return None


def _seed_all(info: WorkerInfo) -> None:
    """With Paddle's seeds, so that a data set draws the same numbers there and here."""
    random.seed(info.seed + info.id)
    seed_ops(info.seed + info.id)
    high, low = divmod(info.seed, 2**32)
    np.random.seed(np.random.SeedSequence([info.id, low, high, 0]).generate_state(4))


class Worker(Protocol):
    """It answers requests in the order in which they came."""

    @property
    def unanswered(self) -> int: ...

    def ask(self, request: Any) -> None: ...

    def answer(self, timeout: float) -> Answer: ...

    def close(self) -> None:
        """Tell it to stop."""

    def join(self, deadline: float) -> None:
        """Wait until it has stopped. At this reading of ``time.monotonic``, kill or leave it."""


def begin_epoch(workers: Sequence[Worker], timeout: float) -> None:
    for worker in workers:
        while worker.unanswered:  # left over from an epoch that was dropped halfway
            worker.answer(timeout)
        worker.ask(Mark.NEW_EPOCH)
    for worker in workers:
        worker.answer(timeout).result()


def read_ahead(
    workers: Sequence[Worker], keys: Iterable[Any], depth: int, timeout: float
) -> Iterator[Any]:
    """The batch for each key, in order. The workers alternate, each at most ``depth`` ahead."""
    waiting: deque[Worker] = deque()
    remaining = iter(keys)

    def ask(worker: Worker) -> None:
        if (key := next(remaining, Mark.END)) is not Mark.END:
            worker.ask(key)
            waiting.append(worker)

    for worker in list(workers) * depth:
        ask(worker)
    while waiting:
        worker = waiting.popleft()
        if (batch := worker.answer(timeout).result()) is not Mark.END:
            ask(worker)
            yield batch


def dismiss(workers: list[Worker]) -> None:
    for worker in workers:
        worker.close()
    deadline = time.monotonic() + GRACE
    while workers:
        workers.pop().join(deadline)
