"""Runs the checks in another process, because a kernel may crash or hang."""

import multiprocessing
import os
import signal
import threading
import warnings
from multiprocessing.connection import Connection
from typing import Any

from paddle_ref.bridge.connection import cause_of_exit
from paddle_ref.core import flags
from paddle_ref.core.errors import NotFound
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.tools.conform.examine import Broken, examine
from paddle_ref.tools.conform.results import Failure, Result, Subject

PREPARING = 300  # seconds for a worker to open the device and to record the cases


class Worker:
    """The worker process. It starts on first use, and restarts after a kernel has crashed it."""

    def __init__(self, device: str, timeout: float) -> None:
        self.device, self.timeout = device, timeout
        self.process: Any = None

    def examine(self, subject: Subject, broken: Broken) -> Result:
        if is_fresh := self.process is None:
            self._start()
        case = None
        try:
            self.pipe.send((subject, broken))
            while self.pipe.poll(PREPARING if case is None else self.timeout):
                message = self.pipe.recv()
                if isinstance(message, Result):
                    return message
                case = message
            hung, problem = True, f"it hangs: no result after {self.timeout:g} s"
        except (EOFError, ConnectionError):
            self.process.join(self.timeout)
            hung, problem = False, f"it crashes the process: {cause_of_exit(self.process.exitcode)}"
        self.stop()
        if case is None and is_fresh:
            raise NotFound(f"The process that checks {self.device} did not start: {problem}.")
        if case is None:  # it ended between two subjects, so this one is not to blame
            return self.examine(subject, broken)
        return Result(subject, failures=[Failure(case, problem)], hung=hung)

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # drivers do not survive a fork
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(self.device, far_end))
        self.process.start()
        far_end.close()


def _serve(device: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops us
    os.dup2(2, 1)  # what a kernel prints must not end up in the JSON
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with warnings.catch_warnings(action="ignore"):  # the parent has already shown them
        place = parse_place(device)
    # A device without view kernels still has to get its inputs.
    flags.update({"FLAGS_enable_api_kernel_fallback": True})
    while True:
        try:
            subject, broken = pipe.recv()
        except EOFError:
            return
        pipe.send(examine(place, subject, broken, pipe.send))


def _end_with_parent() -> None:
    """Exit when the parent process ends, even if a kernel is hanging."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
