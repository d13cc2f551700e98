"""Our end of the connection to the worker: start it, send requests, and detect a crash or
a hang.
"""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections import deque
from multiprocessing import Pipe
from typing import Any

from paddle_ref.bridge import worker
from paddle_ref.core.errors import NotFound
from paddle_ref.dispatch.backend import DeviceFailure

TIME_LIMIT = 300  # seconds, for one request


class PaddleRaised(DeviceFailure):
    """Real Paddle raised an exception of the type named ``kind``. The worker is still running."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        # Paddle may put a C++ call stack first, and ends with a hint that repeats the message.
        summary = message.rpartition("Error Message Summary:")[2].partition("[Hint:")[0]
        self.message = " ".join(re.sub(r"-{5,}", "", summary).split())

    def __str__(self) -> str:
        return f"real Paddle raised {self.kind}: {self.message}"


def interpreter() -> str:
    """The Python that has real Paddle."""
    return os.environ.get("PADDLE_REF_PYTHON", "").strip() or sys.executable


def cause_of_exit(status: int | None) -> str:
    if status is not None and status < 0:
        return signal.strsignal(-status) or f"signal {-status}"
    return f"exit status {status}"


class Worker:
    """One worker process. When it ends, its tensors are lost."""

    def __init__(self) -> None:
        self.dropped: deque[int] = deque()  # the garbage collector may add to it at any moment
        self._lock, self._owner = threading.Lock(), os.getpid()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`_end` closes it)
        self._line, theirs = Pipe()
        try:
            with theirs:
                self._process = subprocess.Popen(
                    [interpreter(), worker.__file__, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=self._log,
                    stderr=self._log,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # Ctrl-C is for us to handle
                )
        except OSError as error:
            self._log.close()
            raise NotFound(
                f"Cannot start {interpreter()}: {error.strerror}. "
                "PADDLE_REF_PYTHON must name the Python that has real Paddle."
            ) from None
        self.end = weakref.finalize(self, _end, self._owner, self._process, self._line, self._log)

    @property
    def is_usable(self) -> bool:
        """A forked child must not use its parent's connection."""
        return self.end.alive and self._owner == os.getpid()

    def ask(self, method: str, *arguments: Any) -> Any:
        if self._owner != os.getpid():
            raise DeviceFailure("a forked process cannot use its parent's tensors on this device.")
        with self._lock:
            if not self.end.alive:
                raise DeviceFailure("this tensor was lost when real Paddle crashed or was stopped.")
            try:
                error, answer = self._exchange(method, arguments)
            except BaseException:  # also Ctrl-C: half an exchange leaves the connection unusable
                self.end()
                raise
        if error:
            raise PaddleRaised(error, answer)
        return answer

    def _exchange(self, method: str, arguments: tuple[Any, ...]) -> Any:
        dropped = [self.dropped.popleft() for _ in range(len(self.dropped))]
        request = pickle.dumps((method, arguments, dropped, TIME_LIMIT + 5), worker.PROTOCOL)
        logged = os.fstat(self._log.fileno()).st_size
        try:
            self._line.send_bytes(request)
            if self._line.poll(TIME_LIMIT):
                return pickle.loads(self._line.recv_bytes())
        except (EOFError, OSError):
            raise DeviceFailure(self._obituary(logged)) from None
        raise DeviceFailure(f"real Paddle gave no answer in {TIME_LIMIT} seconds, and was stopped.")

    def _obituary(self, logged: int) -> str:
        self._process.kill()  # it has closed the connection, so it is dead or dying
        cause = cause_of_exit(self._process.wait())
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 1000, logged))
        words = self._log.read().decode(errors="replace").strip()
        return f"real Paddle crashed ({cause})." + (f" Its last words:\n{words}" if words else "")


def _end(owner: int, process: subprocess.Popen[bytes], *files: Any) -> None:
    for file in files:
        file.close()
    if owner == os.getpid():
        process.kill()
        process.wait()
