"""Whether a loader's workers can be processes. A fork copies memory, but no thread or driver."""

import gc
import itertools
import multiprocessing
import queue
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import BACKENDS, current_place, plain_backends
from paddle_ref.io import relay
from paddle_ref.io.datasets import Dataset

HAS_SAFE_FORK = sys.platform == "linux"  # the system libraries of macOS do not survive a fork
# In a fork nobody would serve the queue, and all workers would talk at once on the connection.
_PARTNERS = threading.Thread, queue.Queue, queue.SimpleQueue, socket.socket, subprocess.Popen
# A long list of samples must cost no time, and its items are alike.
_MAX_PARTS, _MAX_PARTS_OF_ONE = 50_000, 500


def can_fork(dataset: Any, collate_fn: Any) -> bool:
    parts = itertools.islice(_parts(dataset, collate_fn), _MAX_PARTS)
    return (
        HAS_SAFE_FORK
        and not multiprocessing.current_process().daemon  # as in a Pool: it may have no children
        and relay.reaches_all_listeners()
        and not _may_use_a_driver()
        and not any(issubclass(type(part), _PARTNERS) for part in parts)
    )


def _may_use_a_driver() -> bool:
    """A real device's memory belongs to one process."""
    at_hand = {current_place().device, *plain_backends()} - {CPU.device}
    return not all(BACKENDS[name].emulated for name in at_hand)


def _parts(*wholes: Any) -> Iterator[Any]:
    """What they hold, and then what that holds. A data set also has the globals of its module."""
    found, seen = list(wholes), set(map(id, wholes))
    for holder in found:
        yield holder
        kind = type(holder)
        if issubclass(kind, type | ModuleType):  # which lead to the whole program
            continue
        parts = [holder.__closure__] if kind is FunctionType else gc.get_referents(holder)
        if issubclass(kind, Dataset) and kind.__module__ in sys.modules:
            names = vars(sys.modules[kind.__module__]).copy()
            parts += [value for name, value in names.items() if not name.startswith("__")]
        for part in parts[-_MAX_PARTS_OF_ONE:]:
            if gc.is_tracked(part) and id(part) not in seen:
                seen.add(id(part))
                found.append(part)
