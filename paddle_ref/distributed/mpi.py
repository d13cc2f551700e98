"""The only module that talks to MPI. It moves host arrays, and knows no tensors."""

import functools
import importlib.util
import os
import re
import shutil
import sysconfig
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from paddle_ref.core.errors import Error, NotFound

HOW_TO_INSTALL = 'Several workers need MPI. Install the mpi extra: pip install "paddle-ref[mpi]"'
_FINISHED, _INTERRUPTED = "has left", "was interrupted"
_CALL_BYTES = 256
_MAPS = Path("/proc/self/maps")
_is_waiting = False  # stays true if an exception, such as Ctrl-C, cuts a collective short


class OutOfStep(Error, RuntimeError):
    """The workers did not all make the same call."""


def world_size() -> int:
    return int(os.environ.get("PADDLE_TRAINERS_NUM") or 1)


def find_mpiexec() -> str | None:
    """The one that was installed with this Python comes first: it fits the library."""
    if importlib.util.find_spec("mpi4py") is None:
        return None
    return shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or shutil.which("mpiexec")


@functools.cache
def connect() -> Any:
    """mpi4py's ``MPI``, once all workers have started."""
    try:
        import mpi4py

        mpi4py.rc.finalize = False  # or a worker that fails would wait for the others, for ever
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise NotFound(f"{HOW_TO_INSTALL} ({error})") from None
    if MPI.COMM_WORLD.size != world_size():
        raise OutOfStep(
            f"PADDLE_TRAINERS_NUM is {world_size()}, but MPI counts {MPI.COMM_WORLD.size}. "
            "Start the workers with python -m paddle_ref.distributed.launch."
        )
    MPI.COMM_WORLD.Barrier()
    _unlink_shared_memory()
    return MPI


def _unlink_shared_memory() -> None:
    """MPICH deletes its file only at a clean end. Once all have mapped it, the name can go."""
    with suppress(OSError):  # only Linux has /proc
        for name in re.findall(rb"/dev/shm/mpich_shm_\w+$", _MAPS.read_bytes(), re.MULTILINE):
            Path(name.decode()).unlink(missing_ok=True)


def meet(call: str) -> None:
    """Wait for all workers, and check that they are all making the same collective call."""
    calls = _exchange(call)
    if _INTERRUPTED in calls:
        raise KeyboardInterrupt
    if len(set(calls)) > 1:
        raise _out_of_step(calls)


def leave(interrupted: bool) -> None:
    """A worker's last exchange. Any worker that still needs this one finds out that it has left."""
    if _is_waiting and interrupted:
        return
    calls = _exchange(_INTERRUPTED if interrupted else _FINISHED)
    if set(calls) <= {_FINISHED, _INTERRUPTED}:
        connect().Finalize()
    elif not interrupted:
        raise _out_of_step(calls)


def all_reduce(array: np.ndarray, op: str) -> None:
    mpi = connect()
    _finish(lambda: mpi.COMM_WORLD.Iallreduce(mpi.IN_PLACE, array.reshape(-1), getattr(mpi, op)))


def broadcast(array: np.ndarray, source: int) -> None:
    _finish(lambda: connect().COMM_WORLD.Ibcast(_bytes(array), source))


def all_gather(array: np.ndarray, patience: float = np.inf) -> np.ndarray:
    """Every worker's array, along a new first axis."""
    gathered = np.empty((world_size(), *array.shape), array.dtype)
    _finish(lambda: connect().COMM_WORLD.Iallgather(_bytes(array), _bytes(gathered)), patience)
    return gathered


def _exchange(call: str) -> list[str]:
    text = call.encode()
    if len(text) > _CALL_BYTES:
        text = text[: _CALL_BYTES - 16] + b"... (%08x)" % zlib.crc32(text)
    calls = all_gather(np.array(text, f"S{_CALL_BYTES}"), patience=0.001)
    return [each.decode(errors="replace") for each in calls]


def _finish(start: Callable[[], Any], patience: float = np.inf) -> None:
    """MPI's own wait spins, on a core that the awaited worker may need. So we poll.

    Data only moves while we poll, so only a meeting sleeps, after ``patience`` seconds.
    """
    global _is_waiting
    if _is_waiting:
        raise OutOfStep("An earlier collective was cut short, or still runs in another thread.")
    connect()
    _is_waiting = True
    request, began = start(), time.monotonic()
    while not request.Test():
        waited = time.monotonic() - began
        if waited < patience:
            os.sched_yield()
        else:
            time.sleep(min(waited / 20, 0.002))
    _is_waiting = False


def _bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def _out_of_step(calls: list[str]) -> OutOfStep:
    firsts = {call: calls.index(call) for call in calls}
    doings = [
        f"rank {rank} {call}" if call in (_FINISHED, _INTERRUPTED) else f"rank {rank} is in {call}"
        for call, rank in firsts.items()
    ]
    return OutOfStep(f"The workers are out of step: {'; '.join(doings)}.")
