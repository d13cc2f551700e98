"""Recording what a kernel does to memory, so that a predictor can do it again without the Python.

A kernel that ``is_replayable`` takes its arrays from ``buffer``, and touches their values only
through ``perform``. All else that it does is preparation, which depends on shapes alone.
"""

import ctypes
import math
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from paddle_ref.kernels.define import Array

CACHE_LINE = 64
Call = tuple[Callable[..., Any], tuple[Any, ...]]
Function = TypeVar("Function", bound=Callable[..., Any])
REPLAYABLE: set[Callable[..., Any]] = set()


class Recording:
    """``memory`` gives bytes that stay valid, and at one address, for as long as the calls do."""

    def __init__(self, memory: Callable[[int], Array]) -> None:
        self.memory, self.calls = memory, list[Call]()

    def __enter__(self) -> None:
        _own.recording = self

    def __exit__(self, *error: object) -> None:
        _own.recording = None


class _Own(threading.local):
    recording: Recording | None = None


_own = _Own()


def is_replayable(kernel: Function) -> Function:
    REPLAYABLE.add(kernel)
    return kernel


def is_recording() -> bool:
    return _own.recording is not None


def perform(function: Callable[..., Any], *arguments: Any) -> None:
    """Make the call now, and note it if this thread is recording."""
    recording, _own.recording = _own.recording, None  # whatever it performs itself is part of it
    try:
        function(*arguments)
    finally:
        _own.recording = recording
    if recording:
        recording.calls.append((function, arguments))


def buffer(*shape: int) -> Array:
    """Uninitialized float32 memory, aligned to a cache line."""
    nbytes = 4 * math.prod(shape) + CACHE_LINE
    memory = _own.recording.memory(nbytes) if _own.recording else np.empty(nbytes, np.uint8)
    return aligned_in(memory, shape, np.float32)


def aligned_in(memory: Array, shape: tuple[int, ...], dtype: Any) -> Array:
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # `memory.ctypes` is slow
    return np.ndarray(shape, dtype, memory, -address % CACHE_LINE)


def contiguous(x: Array) -> Array:
    if x.flags.c_contiguous:
        return x
    perform(np.copyto, copy := buffer(*x.shape), x)
    return copy


def computed(function: Callable[..., Array], *arguments: Any, **options: Any) -> Array:
    """The result of a function that makes a new array, in a form that can be repeated."""
    result = function(*arguments, **options)
    if not (recording := _own.recording):
        return result
    np.copyto(out := buffer(*result.shape), result)
    recording.calls.append((lambda: np.copyto(out, function(*arguments, **options)), ()))
    return out
