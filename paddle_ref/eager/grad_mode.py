"""Whether ops are recorded for backward. Each thread has its own setting."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

recording: ContextVar[bool] = ContextVar("recording", default=True)


@contextlib.contextmanager
def _switched(enabled: bool) -> Iterator[None]:
    token = recording.set(enabled)
    try:
        yield
    finally:
        recording.reset(token)


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    """A context or decorator in which nothing is recorded."""
    return _switched(False) if function is None else _switched(False)(function)


def enable_grad() -> Any:
    """A context or decorator that records again inside ``no_grad``."""
    return _switched(True)


class set_grad_enabled:
    """Takes effect at once. Used as a context, it is undone at the end."""

    def __init__(self, mode: bool) -> None:
        self._token = recording.set(bool(mode))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        recording.reset(self._token)


def is_grad_enabled() -> bool:
    return recording.get()
