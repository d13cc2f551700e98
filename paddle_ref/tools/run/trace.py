"""The listener that writes a timeline in the Trace Event format, which Perfetto opens."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import IO, Any

from paddle_ref.dispatch.events import Event, KernelEvent, PackEvent, StepEvent, WriteEvent, listen
from paddle_ref.io.relay import RelayedListener
from paddle_ref.storing.files import replacing
from paddle_ref.tools.run.source import calling_line


class _Timeline(RelayedListener):
    """Each event goes to the file at once, so a long run costs no memory."""

    def __init__(self, file: IO[str], folder: Path) -> None:
        self._file, self._folder = file, folder
        self._origin, self._lock, self._process = perf_counter(), threading.Lock(), os.getpid()

    def describe(self, event: Event) -> str | None:
        if isinstance(event, WriteEvent):
            return None
        if isinstance(event, StepEvent):
            entry = {"name": "step", "ph": "i", "ts": (perf_counter() - self._origin) * 1e6}
        else:
            start, duration = (event.start - self._origin) * 1e6, (event.end - event.start) * 1e6
            details = _describe(event, calling_line(self._folder))
            entry = {"ph": "X", "ts": start, "dur": duration, **details}
        return json.dumps({"pid": 1, "tid": threading.get_ident(), **entry})

    def record(self, note: str) -> None:
        if os.getpid() == self._process:  # a forked child must not write into its parent's file
            with self._lock:
                self._file.write(f",\n{note}")


@contextmanager
def tracing(path: Path, title: str, folder: Path) -> Iterator[None]:
    with replacing(path) as file:
        process = {"name": "process_name", "ph": "M", "pid": 1, "args": {"name": title}}
        file.write('{"traceEvents": [\n' + json.dumps(process))
        with listen(_Timeline(file, folder)):
            yield
        file.write("\n]}\n")


def _describe(event: Any, source: str) -> dict[str, Any]:
    if isinstance(event, KernelEvent):
        details = {"key": repr(event.key), "fallback": event.fallback, "source": source}
        return {"name": event.op, "cat": "kernel", "args": details}
    if isinstance(event, PackEvent):
        details = {"library": event.library, "shape": str(list(event.shape)), "source": source}
        return {"name": "pack", "cat": "pack", "args": details}
    before, after = (getattr(key, event.part).name for key in (event.source, event.target))
    details = {"tensor": event.tensor, "bytes": event.nbytes, "source": source}
    return {"name": f"{before} -> {after}", "cat": "transform", "args": details}
