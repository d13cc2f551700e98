"""The event stream: dispatch announces what it does, and tools listen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from paddle_ref.core.dense import DenseTensor
from paddle_ref.dispatch.key import KernelKey
from paddle_ref.dispatch.selection import Choice


@dataclass(frozen=True)
class KernelEvent:
    """A kernel has run. Times are ``time.perf_counter`` readings and include its transforms."""

    op: str
    key: KernelKey
    fallback: str | None
    inputs: Sequence[DenseTensor | None]
    attrs: Mapping[str, Any]
    outputs: Sequence[DenseTensor | None]
    start: float
    end: float
    _choice: Choice


@dataclass(frozen=True)
class TransformEvent:
    """One part of a tensor's key was changed: for ``op``, or on request if that is ``None``."""

    op: str | None
    tensor: str
    part: str
    source: KernelKey
    target: KernelKey
    nbytes: int
    start: float
    end: float


@dataclass(frozen=True)
class PackEvent:
    """A weight was packed."""

    op: str
    library: str
    shape: tuple[int, ...]
    start: float
    end: float


@dataclass(frozen=True)
class WriteEvent:
    """``target`` was overwritten with ``source``, by an in-place op or an optimizer."""

    target: DenseTensor
    source: DenseTensor


@dataclass(frozen=True)
class StepEvent:
    """An optimizer has finished a step."""


Event = KernelEvent | TransformEvent | PackEvent | WriteEvent | StepEvent
LISTENERS: list[Callable[[Event], None]] = []


def announce(event: Event) -> None:
    for listener in tuple(LISTENERS):
        listener(event)


@contextmanager
def listen(listener: Callable[[Event], None]) -> Iterator[None]:
    """Call ``listener`` with every event, on the thread that caused it."""
    LISTENERS.append(listener)
    try:
        yield
    finally:
        LISTENERS.remove(listener)


# What the running kernels work for, outermost first: layers, autograd nodes and parameters.
current_work: ContextVar[tuple[Any, ...]] = ContextVar("current_work", default=())


class working_on:
    """Tells listeners which layer, autograd node or parameter the kernels inside belong to.

    It is a class because that is faster to enter than a generator-based context manager.
    """

    def __init__(self, subject: Any) -> None:
        self.subject = subject

    def __enter__(self) -> None:
        self.token = current_work.set((*current_work.get(), self.subject))

    def __exit__(self, *error: object) -> None:
        current_work.reset(self.token)
