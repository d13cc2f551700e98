"""A worker as a forked process, as in Paddle. The fork copies the data set without pickling it."""

import contextlib
import gc
import multiprocessing
import os
import queue
import signal
import threading
import time
import traceback
import weakref
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from multiprocessing.util import Finalize
from typing import Any

from paddle_ref.core.errors import Error, InvalidType
from paddle_ref.io import open_files, relay
from paddle_ref.io.messages import Codec
from paddle_ref.io.workers import GRACE, Answer, Job, timed_out

# A worker stops when its connection closes, so no other process may keep the loader's end open.
_our_ends: weakref.WeakSet[Connection] = weakref.WeakSet()


def _close_our_ends() -> None:
    for line in list(_our_ends):
        line.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_our_ends)


class WorkerDied(Error, RuntimeError, SystemError):
    """A worker's process ended before it had answered."""


class Process:
    def __init__(self, job: Job, codec: Codec) -> None:
        self.unanswered, self._number, self._codec = 0, job.info.id, codec
        self._owner = os.getpid()
        self._line, theirs = multiprocessing.Pipe()
        _our_ends.add(self._line)
        # Ctrl-C is held back until the worker has been set up to ignore it.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._process = multiprocessing.get_context("fork").Process(
                target=_work,
                args=(job, codec, theirs, open_files.positions(), blocked),
                name="DataLoader",
            )
            with theirs:
                self._process.start()
            # For a worker that is dropped, or is still there when Python exits. All connections
            # close
            # first, so that the workers stop together.
            Finalize(self, self._line.close, exitpriority=1)
            Finalize(self, _stop, (self._line, self._process), exitpriority=0)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def ask(self, request: Any) -> None:
        self.unanswered += 1
        content = self._codec.encode(request)
        with contextlib.suppress(OSError):  # if it has died, `answer` will say so
            self._line.send_bytes(content)

    def answer(self, timeout: float) -> Answer:
        self.unanswered -= 1
        notes, batch, error = self._codec.decode(self._receive(timeout))
        relay.deliver(notes)
        return Answer(batch, error)

    def _receive(self, timeout: float) -> bytes:
        deadline = time.monotonic() + (timeout or float("inf"))
        # A child of the worker may keep the connection open, even after the worker has died.
        while not self._line.poll(min(timeout or 0.2, 0.2)) and self._process.is_alive():
            if time.monotonic() >= deadline:
                raise timed_out(timeout)
        with contextlib.suppress(EOFError, OSError):
            if self._line.poll():
                return self._line.recv_bytes()
        self.join(time.monotonic() + GRACE)
        status = self._process.exitcode or 0
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        raise WorkerDied(
            f"DataLoader: worker {self._number} has died, with {cause}. "
            "To find the cause, run with num_workers=0."
        )

    def close(self) -> None:
        self._line.close()

    def join(self, deadline: float) -> None:
        if self._owner == os.getpid():  # a forked child may drop its copy of an epoch
            _stop(self._line, self._process, deadline)


def _stop(line: Connection, process: BaseProcess, deadline: float | None = None) -> None:
    line.close()
    try:
        process.join(GRACE if deadline is None else max(deadline - time.monotonic(), 0))
    finally:
        process.kill()
        process.join()


def _work(job: Job, codec: Codec, line: Connection, files: dict[int, int], blocked: Any) -> None:
    """A worker's main function. Two threads serve the connection, so neither side waits to send."""
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the program's handler is not meant for us
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    gc.freeze()  # the parent's garbage, such as a temporary folder, is not ours to clean up
    open_files.reopen(files)
    notes = relay.take_notes()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    is_dismissed = threading.Event()

    def receive() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                requests.put(line.recv_bytes())
        is_dismissed.set()
        requests.put(b"")
        time.sleep(GRACE)
        os._exit(1)  # the data set is stuck, and the parent may have been killed

    def send() -> None:
        with contextlib.suppress(OSError):
            while True:
                line.send_bytes(answers.get())

    for task in (receive, send):
        threading.Thread(target=task, daemon=True).start()
    while (request := requests.get()) and not is_dismissed.is_set():
        notes.clear()
        answers.put(_answer(job, codec, request, notes))


def _answer(job: Job, codec: Codec, request: bytes, notes: relay.Notes) -> bytes:
    try:
        batch = job.answer(codec.decode(request))
        try:
            return codec.encode((notes.copy(), batch, None))
        except Exception as error:
            raise InvalidType(
                f"DataLoader: a batch cannot leave its worker: {error}. "
                "Return only data from the data set and collate_fn, or use num_workers=0."
            ) from None
    except BaseException as error:
        stack = traceback.format_exc().rstrip()  # pickle drops a traceback
        error.add_note(f"\nIt was raised in worker {job.info.id} of a DataLoader:\n{stack}")
        return codec.encode((notes.copy(), None, codec.portable(error)))
