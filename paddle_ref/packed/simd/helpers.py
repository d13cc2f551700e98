"""The helper threads that run compiled loops together with the calling thread.

Waking a sleeping thread takes longer than a small convolution. So after a loop, a helper may wait
for a while in compiled code, where it needs no GIL. It watches the counter ``BELL``, which the next
loop increments.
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

BELL = np.zeros(16, np.int64)  # only its first number is used, as the counter


def offer(loop: Callable[..., None], calls: list[tuple[Any, ...]]) -> None:
    """Queue these calls for the helpers, and return without waiting."""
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
    """Stop the helpers. None may still be running compiled code when Python frees that code."""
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
