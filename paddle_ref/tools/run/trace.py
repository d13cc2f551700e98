"""The listener that writes a timeline in the Trace Event format, which Perfetto opens."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

from paddle_ref.dispatch.events import Event, KernelEvent, PackEvent, StepEvent, WriteEvent, listen
from paddle_ref.storing.files import replacing
from paddle_ref.tools.run.source import calling_line


@contextmanager
def tracing(path: Path, title: str, folder: Path) -> Iterator[None]:
    """Each event goes to the file at once, so a long run costs no memory."""
    origin, lock, process_id = perf_counter(), threading.Lock(), os.getpid()

    def write(event: Event) -> None:
        if os.getpid() != process_id:  # a forked child must not write into its parent's file
            return
        if isinstance(event, WriteEvent):
            return
        if isinstance(event, StepEvent):
            entry = {"name": "step", "ph": "i", "ts": (perf_counter() - origin) * 1e6}
        else:
            span = {"ts": (event.start - origin) * 1e6, "dur": (event.end - event.start) * 1e6}
            entry = {"ph": "X", **span, **_describe(event, calling_line(folder))}
        with lock:
            file.write(",\n" + json.dumps({"pid": 1, "tid": threading.get_native_id(), **entry}))

    with replacing(path) as file:
        process = {"name": "process_name", "ph": "M", "pid": 1, "args": {"name": title}}
        file.write('{"traceEvents": [\n' + json.dumps(process))
        with listen(write):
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
