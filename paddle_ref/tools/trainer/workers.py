"""What the workers of one job do together. A job without the launcher has one worker."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from paddle_ref import distributed

T = TypeVar("T")


def is_leader() -> bool:
    """Rank 0 writes all files."""
    return distributed.get_rank() == 0


def from_all(value: T) -> list[T]:
    values: list[T] = []
    distributed.all_gather_object(values, value)
    return values


@contextmanager
def deferring_interrupts() -> Iterator[list[float]]:
    """Delay Ctrl-C until the step has ended, by recording its time in a list. A second Ctrl-C stops
    at once.
    """
    times: list[float] = []

    def note(*_: Any) -> None:
        if times and time.monotonic() - times[0] > 1:  # `timeout` delivers one signal twice
            raise KeyboardInterrupt
        times.append(time.monotonic())

    before = signal.signal(signal.SIGINT, note)
    try:
        yield times
    finally:
        signal.signal(signal.SIGINT, before)
