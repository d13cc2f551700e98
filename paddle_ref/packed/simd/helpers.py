"""The threads that help with compiled loops, and how they get from one loop to the next.

To wake a thread takes longer than a small convolution. So a helper that has finished may linger in
compiled code, where it needs no GIL, until the next loop rings the bell.
"""

import atexit
import contextlib
import functools
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

BELL = np.zeros(16, np.int64)  # its first number counts the rings


def offer(loop: Callable[..., None], calls: list[tuple[Any, ...]]) -> None:
    """Let the helpers make these calls when they can. Nobody waits for them."""
    jobs, threads = _crew()
    with contextlib.suppress(RuntimeError):  # no thread can start, as when Python is exiting
        while len(threads) < len(calls):
            thread = threading.Thread(None, _serve, "paddle_ref-simd", [jobs], daemon=True)
            thread.start()
            threads.append(thread)
    # Jobs hold their arrays, so they must not pile up behind helpers that are busy.
    for arguments in calls[: max(2 * len(threads) - jobs.qsize(), 0)]:
        jobs.put(functools.partial(loop, *arguments))


def _serve(jobs: queue.SimpleQueue[Any]) -> None:
    while job := jobs.get():
        with contextlib.suppress(Exception):  # the caller makes the same call, and reports it
            job()
        del job


@atexit.register
def _dismiss() -> None:
    """No helper may still be in compiled code when Python takes that code away."""
    jobs, threads = _crew()
    for _ in threads:
        jobs.put(None)
    for thread in threads:
        thread.join(timeout=1)


@functools.cache
def _crew() -> tuple[queue.SimpleQueue[Any], list[threading.Thread]]:
    return queue.SimpleQueue(), []


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_crew.cache_clear)  # threads do not survive a fork
