"""Whether ops are recorded for backward. Each thread has its own setting."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

recording: ContextVar[bool] = ContextVar("recording", default=True)


class _Switch:
    """A context, and a decorator for functions and generators."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._tokens: list[Any] = []

    def __enter__(self) -> None:
        self._tokens.append(recording.set(self._enabled))

    def __exit__(self, *exception: object) -> None:
        recording.reset(self._tokens.pop())

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def switched(call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            with _Switch(self._enabled):
                return call(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Iterator[Any]:
            items, end = function(*args, **kwargs), object()
            while (item := switched(next, items, end)) is not end:
                yield item

        if inspect.isgeneratorfunction(function):
            return functools.wraps(function)(generate)
        return functools.wraps(function)(
            lambda *args, **kwargs: switched(function, *args, **kwargs)
        )


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    """A context manager or decorator inside which ops are not recorded for backward."""
    return _Switch(False) if function is None else _Switch(False)(function)


def enable_grad() -> Any:
    """A context or decorator that records again inside ``no_grad``."""
    return _Switch(True)


class set_grad_enabled:
    """Turn the recording of ops for backward on or off, at once.

    As a context manager, it restores the previous setting at the end of the block.
    """

    def __init__(self, mode: bool) -> None:
        self._token = recording.set(bool(mode))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        recording.reset(self._token)


def is_grad_enabled() -> bool:
    """Whether ops are being recorded for backward."""
    return recording.get()
