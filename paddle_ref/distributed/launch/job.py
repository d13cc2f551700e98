"""Running the workers as one job, which ends as a whole."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paddle_ref.core.errors import InvalidArgument, NotFound, Unimplemented
from paddle_ref.distributed import mpi
from paddle_ref.distributed.launch import keeper

GRACE_SECONDS = 60  # after Ctrl-C, to finish the step and save a checkpoint
INTERRUPTED = 130


@dataclass
class Job:
    """What the launcher knows of its workers."""

    process: subprocess.Popen[bytes]  # mpiexec, or the only keeper
    size: int
    interrupts: list[float]  # when each Ctrl-C came
    endings: list[dict[str, Any]] = field(default_factory=list)  # in the order of their arrival
    mpi_output: list[str] = field(default_factory=list)

    def send(self, number: int) -> None:
        """``mpiexec`` passes a signal on to every keeper and worker, on every host."""
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)


def run(
    target: Sequence[str], hosts: Sequence[str], workers: Sequence[dict[str, str]], log_dir: Path
) -> int:
    """Returns the launcher's exit status."""
    if os.name != "posix":
        raise Unimplemented("The launcher needs Linux or macOS. On Windows, use WSL.")
    starter = _mpiexec(hosts, len(workers)) if len(workers) > 1 else []
    _prepare_logs(log_dir, len(workers) // len(hosts))
    shared = dict(set.intersection(*(set(variables.items()) for variables in workers)))
    order = {
        "command": [sys.executable, "-u", "-m", f"{__package__}.worker", *target],
        "variables": [dict(variables.items() - shared.items()) for variables in workers],
    }
    with _counting_interrupts() as interrupts:
        process = subprocess.Popen(
            [*starter, sys.executable, "-P", keeper.__file__, json.dumps(order)],
            env=os.environ | shared | {"PADDLE_LOG_DIR": str(log_dir.absolute())},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # the terminal's Ctrl-C comes to us alone
        )
        job = Job(process, len(workers), interrupts)
        try:
            return _watch(job)
        finally:
            _stop(job)


def _watch(job: Job) -> int:
    """Show rank 0's output until all workers have ended, or until the job must be stopped."""
    has_asked = False
    for line in _lines(job):
        _take(job, line)
        if job.interrupts and not has_asked:
            _say(f"stopping. The workers have {GRACE_SECONDS} s; Ctrl-C again kills them now.")
            job.send(signal.SIGINT)
            has_asked = True
        expected = (0, INTERRUPTED, -signal.SIGINT) if has_asked else (0,)
        if failed := [ending for ending in job.endings if ending["status"] not in expected]:
            return _report_failure(failed[0])
        if len(job.endings) == job.size:
            return INTERRUPTED if has_asked else 0
        if has_asked and (job.interrupts[1:] or _since(job.interrupts[0]) > GRACE_SECONDS):
            _say("killing the workers.")
            return INTERRUPTED
    if job.interrupts:
        return INTERRUPTED
    if job.endings:  # with status 0, but without finalizing MPI, which stopped the others
        return _report_failure(job.endings[0])
    _say("the job was stopped from outside, or could not start.\n" + "\n".join(job.mpi_output))
    return 1


def _lines(job: Job) -> Iterator[bytes]:
    """The job's output, and an empty line whenever there is none for a moment."""
    assert job.process.stdout
    pipe, unfinished = job.process.stdout.fileno(), b""
    while True:
        if select.select([pipe], [], [], 0.1)[0]:
            if not (chunk := os.read(pipe, 2**16)):
                return
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            yield from lines
        elif job.process.poll() is None:
            yield b""
        else:
            return


def _take(job: Job, line: bytes) -> None:
    message = keeper.parse(line)
    if message is None:
        if line:
            job.mpi_output = [*job.mpi_output[-30:], line.decode(errors="replace")]
    elif "output" in message:
        sys.stdout.buffer.write(message["output"].encode("latin-1"))
        sys.stdout.flush()
    elif "warning" in message:
        _say(message["warning"])
    elif "status" in message:
        job.endings.append(message)


def _report_failure(ending: dict[str, Any]) -> int:
    rank, status = ending["rank"], ending["status"]
    if status < 0:
        cause = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        if status == -signal.SIGKILL:
            cause += ", which is also how a host that is out of memory ends a process"
    else:
        cause = f"exited with status {status}" if status else "left early"
    tail = ending["tail"].encode("latin-1").decode(errors="replace").rstrip()
    if rank == 0:  # its output is on the terminal already
        log = f"Its log is {ending['log']}."
    else:
        log = f"Its log, {ending['log']}, " + (f"ends:\n{tail}" if tail else "has nothing new.")
    _say(f"rank {rank} {cause}. The job is stopped. {log}")
    return 128 - status if status < 0 else (status or 1)  # a shell's number for a signal


def _stop(job: Job) -> None:
    """On SIGTERM a keeper kills its worker and all that it started."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        job.send(number)
        with suppress(subprocess.TimeoutExpired):
            job.process.communicate(timeout=5)
            return


def _mpiexec(hosts: Sequence[str], size: int) -> list[str]:
    program = mpi.find_mpiexec()
    if program is None:
        raise NotFound(mpi.HOW_TO_INSTALL)
    if len(hosts) == 1:
        return [program, "-launcher", "fork", "-hosts", "localhost", "-n", str(size)]
    spread = ["-hosts", ",".join(hosts), "-ppn", str(size // len(hosts))]
    return [program, *spread, "-localhost", hosts[0], "-n", str(size)]


def _prepare_logs(log_dir: Path, count: int) -> None:
    try:
        log_dir.mkdir(parents=True, exist_ok=True)
        for local_rank in range(count):
            keeper.log_path(log_dir, local_rank).open("ab").close()
    except OSError as error:
        raise InvalidArgument(f"Cannot write the logs into {log_dir}: {error.strerror}.") from None


@contextmanager
def _counting_interrupts() -> Iterator[list[float]]:
    times: list[float] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)

    def count(*_: Any) -> None:
        if not times or _since(times[0]) > 0.1:  # `timeout` and `make` deliver one signal twice
            times.append(time.monotonic())

    before = {number: signal.signal(number, count) for number in numbers}
    try:
        yield times
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _since(moment: float) -> float:
    return time.monotonic() - moment


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal may be gone, and the workers must still be asked to stop
        print(f"launch: {text}", file=sys.stderr, flush=True)
