"""Starts the script on real Paddle, and watches it until it ends, crashes or is stopped."""

import contextlib
import json
import math
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from paddle_ref.bridge.connection import cause_of_exit, interpreter
from paddle_ref.core.errors import NotFound
from paddle_ref.tools.run.on_paddle import host
from paddle_ref.tools.run.on_paddle.log import SETTINGS, Log
from paddle_ref.tools.run.script import Outcome

# Seconds that the script gets to react to a signal. A silence this long counts as a pause.
PATIENCE = 3
_STOPS = {
    signal.SIGINT: "was interrupted",
    signal.SIGTERM: "was terminated",
    signal.SIGHUP: "was terminated",
}


class Process:
    def __init__(self, job: dict[str, Any], log: Log) -> None:
        self.log, self._deadline = log, math.inf
        self.stopped_by: signal.Signals | None = None
        terminal = os.dup(2)
        try:
            self._child = subprocess.Popen(
                [interpreter(), host.__file__, json.dumps(job | {"stderr": terminal})],
                env=os.environ | SETTINGS,
                stderr=subprocess.PIPE,
                pass_fds=[terminal],
                start_new_session=True,  # so that it gets each Ctrl-C once, from us
            )
        except OSError as error:
            raise NotFound(
                f"Cannot start {interpreter()}: {error.strerror}. "
                "PADDLE_REF_PYTHON must name the Python that has real Paddle."
            ) from None
        finally:
            os.close(terminal)

    def wait(self, on_pause: Callable[[], None]) -> Outcome:
        """``on_pause`` is called when the log has gone silent, as it does if Paddle hangs."""
        before = {number: signal.signal(number, self._pass_on) for number in _STOPS}
        with self._child:
            try:
                self._follow(on_pause)
            finally:
                if self._child.poll() is None or self.stopped_by or "limit" in self.log.notes:
                    self._signal(signal.SIGKILL)  # also the workers of its loaders
                for number, handler in before.items():
                    signal.signal(number, handler)
        return self._outcome(self._child.returncode)

    def _follow(self, on_pause: Callable[[], None]) -> None:
        assert self._child.stderr
        pipe, pause = self._child.stderr.fileno(), math.inf
        while True:
            # A child of the script may keep the pipe open, so we cannot wait for the pipe to close.
            if self._child.poll() is not None:
                self._deadline = min(self._deadline, time.monotonic() + 1)
            has_ended, lines_run = self._child.returncode is not None, self.log.lines_run
            data = os.read(pipe, 2**16) if select.select([pipe], [], [], 0.1)[0] else b""
            if passed := self.log.read(data):
                sys.stderr.buffer.write(passed)
                sys.stderr.flush()
            now = time.monotonic()
            if self.stopped_by and "end" in self.log.notes:
                self._deadline = min(self._deadline, now + PATIENCE)
            elif self.log.lines_run > lines_run and not has_ended:
                self._deadline = math.inf  # the script lives, and deals with the signal itself
            if now > self._deadline or (has_ended and not data):
                return
            if data:
                pause = now + PATIENCE
            elif now > pause:
                pause = math.inf
                on_pause()
            else:
                time.sleep(0.01)

    def _pass_on(self, number: int, _: object) -> None:
        self.stopped_by, self._deadline = signal.Signals(number), time.monotonic() + PATIENCE
        # Paddle takes SIGTERM for a crash, and prints a stack trace.
        self._signal(signal.SIGINT if number == signal.SIGINT else signal.SIGKILL)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, number)

    def _outcome(self, status: int) -> Outcome:
        if "limit" in self.log.notes:
            return Outcome("reached --max-steps", 0)
        if self.stopped_by and status < 0:
            return Outcome(_STOPS[self.stopped_by], 128 + self.stopped_by)
        if "interrupted" in self.log.notes:
            return Outcome(_STOPS[signal.SIGINT], 130)
        if status < 0:
            return Outcome(f"crashed ({cause_of_exit(status)})", 128 - status)
        return Outcome("failed", status) if status else Outcome("finished", 0)
