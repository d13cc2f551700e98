"""Limiting the threads of a run. Our own kernels use as many as NumPy's BLAS may."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.Lock()
_limits: list[int] = []  # one for each run in progress
_unlimited: list[int] = []  # what each library had before the first of them


@contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """A BLAS has one setting for the whole process, so among runs that overlap the lowest holds."""
    if threads is None:
        yield
        return
    with _lock:
        if not _limits:
            _unlimited[:] = [library.num_threads for library in _libraries()]
        _limits.append(threads)
        _apply()
    try:
        yield
    finally:
        with _lock:
            _limits.remove(threads)
            _apply()


def _apply() -> None:
    for library, unlimited in zip(_libraries(), _unlimited, strict=True):
        if library.num_threads != (wanted := min([unlimited, *_limits])):
            library.set_num_threads(wanted)


@functools.cache
def _libraries() -> list[Any]:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
