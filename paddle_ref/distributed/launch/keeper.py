"""Runs one worker, writes its log, and tells the launcher how it ended.

A worker that is killed cannot say so itself, and ``mpiexec`` does not say it reliably. The keeper's
messages are lines of JSON on standard output, which ``mpiexec`` carries from host to host. It
imports nothing from paddle_ref, so that it is small and starts at once.
"""

import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_MARK = b"keeper:"
_TAIL_BYTES = 2000
_CHUNK_BYTES = 600  # even with every byte escaped, a message is one atomic write to a pipe


def log_path(log_dir: Path, local_rank: int) -> Path:
    return log_dir / f"workerlog.{local_rank}"


def parse(line: bytes) -> dict[str, Any] | None:
    """A keeper's message, or None for a line that MPI itself wrote."""
    try:
        return json.loads(line.partition(_MARK)[2])
    except ValueError:
        return None


def main() -> None:
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    signal.signal(signal.SIGINT, lambda *_: None)  # the worker, in our process group, gets it too
    signal.signal(signal.SIGTERM, _kill_all)
    order = json.loads(sys.argv[1])
    rank = int(os.environ["PMI_RANK"]) if len(order["variables"]) > 1 else 0
    os.environ.update(order["variables"][rank])
    if not os.environ.get("OMP_NUM_THREADS"):
        share = _cores() // int(os.environ["PADDLE_LOCAL_SIZE"])
        os.environ["OMP_NUM_THREADS"] = str(max(share, 1))
    log = log_path(Path(os.environ["PADDLE_LOG_DIR"]), int(os.environ["PADDLE_LOCAL_RANK"]))
    log.parent.mkdir(parents=True, exist_ok=True)
    worker = subprocess.Popen(
        order["command"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        close_fds=False,  # one of them is the worker's line to mpiexec
    )
    tail = _copy_output(worker, log, is_shown=rank == 0)
    _tell(rank=rank, status=worker.returncode, log=str(log), tail=tail.decode("latin-1"))
    while worker.returncode:  # if we left, mpiexec would kill a worker that saves a checkpoint
        time.sleep(1)
        _tell()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)  # whatever the script left running


def _copy_output(worker: subprocess.Popen[bytes], log: Path, is_shown: bool) -> bytes:
    """Until the worker ends. Returns its last lines."""
    assert worker.stdout
    pipe, tail, has_warned = worker.stdout.fileno(), b"", False
    give_up = float("inf")
    while time.monotonic() < give_up:
        if worker.poll() is not None:  # a child of the worker may hold the pipe open
            give_up = min(give_up, time.monotonic() + 1)
        if not select.select([pipe], [], [], 0.5)[0]:
            _tell()
            continue
        if not (chunk := os.read(pipe, 2**16)):
            break
        try:
            with log.open("ab") as file:
                file.write(chunk)
        except OSError as error:  # a full disk is no reason to lose the training
            if not has_warned:
                _tell(warning=f"{log} is incomplete: {error.strerror}.")
            has_warned = True
        if is_shown:
            for start in range(0, len(chunk), _CHUNK_BYTES):
                _tell(output=chunk[start : start + _CHUNK_BYTES].decode("latin-1"))
        tail = (tail + chunk)[-2 * _TAIL_BYTES :]
    worker.wait()
    if len(tail) <= _TAIL_BYTES:
        return tail
    return tail[-_TAIL_BYTES:].rstrip().split(b"\n", 1)[-1]


def _tell(**message: Any) -> None:
    """Even an empty message has a use: it fails if the launcher was killed."""
    try:
        sys.stdout.buffer.write(_MARK + json.dumps(message).encode() + b"\n")
        sys.stdout.flush()
    except OSError:
        _kill_all()


def _kill_all(*_: Any) -> None:
    os.killpg(0, signal.SIGKILL)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


if __name__ == "__main__":
    main()
