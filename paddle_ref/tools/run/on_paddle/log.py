"""Parses real Paddle's log while the script runs. Only totals are kept, so memory stays flat."""

import re
from collections import Counter
from typing import NamedTuple

from paddle_ref.tools.run.on_paddle.host import NOTE

# The C++ files whose logs we turn on: the API, and the kernel factory, which logs fallbacks.
# Paddle 3.3.1 crashes at its exit if this setting has more than 15 characters.
SETTINGS = {"GLOG_vmodule": "*api*=6,*tory=3", "GLOG_minloglevel": "0", "GLOG_logtostderr": "1"}
LONGEST_LINE = 2**16
MOST_THREADS = 1000

_OURS = re.compile(
    re.escape(NOTE.encode())
    + rb"(?P<note>.*)"
    + rb"|I\d{4} [\d:.]+ +(?P<thread>\d+) (?:\w*api\w*|\w*tory)\.\w+:\d+\] (?P<message>.*)"
)
_KEY = re.compile(r"API kernel key: \[(\w+), .*, (\w+)\]")
_KERNEL = re.compile(r"(\w+)(?: API)? kernel: \{")
_STATIC = b"Executor is Running"


class Launch(NamedTuple):
    op: str
    dtype: str
    backend: str  # on which Paddle looked for the kernel first
    fell_back: bool
    is_strided: bool
    source: str


class _Thread:
    source, backend, dtype, fell_back = "unknown", "CPU", "float32", False


class Log:
    def __init__(self) -> None:
        self.launches: Counter[Launch] = Counter()
        self.steps = self.lines_run = 0
        self.notes: dict[str, str] = {}  # those that come once, such as "end"
        self.ran_static_graph = False
        self._threads: dict[int, _Thread] = {}
        self._open: Launch | None = None  # the kernel whose signature is being printed
        self._unfinished = b""

    def read(self, data: bytes) -> bytes:
        """Parse a piece of stderr, and return the part that is not Paddle's kernel log.

        An empty piece means that the script has paused. An unfinished line is then returned too.
        """
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        passed = b"".join(map(self._read_line, lines))
        if not data or len(self._unfinished) > LONGEST_LINE:
            passed, self._unfinished = passed + self._unfinished, b""
        return passed

    def _read_line(self, line: bytes) -> bytes:
        if self._open and line.startswith((b"\t", b'"', b"]")):
            if b"STRIDED" in line:
                self._open = self._open._replace(is_strided=True)
            if line == b"]}":
                self.launches[self._open] += 1
                self._open = None
            return b""
        if not (found := _OURS.search(line)):
            self.ran_static_graph |= _STATIC in line
            return line + b"\n"
        if found["thread"]:
            self._on_message(
                self._thread(found["thread"]), found["message"].decode(errors="replace")
            )
        else:
            self._on_note(*found["note"].decode(errors="replace").partition(" ")[::2])
        return line[: found.start()]

    def _on_message(self, thread: _Thread, text: str) -> None:
        if key := _KEY.search(text):
            thread.backend, thread.dtype, thread.fell_back = key[1], key[2], False
        elif "fallbacking to CPU" in text:
            thread.fell_back = True
        elif kernel := _KERNEL.match(text):
            fate = thread.backend, thread.fell_back, False
            self._open = Launch(kernel[1], thread.dtype, *fate, thread.source)

    def _on_note(self, kind: str, text: str) -> None:
        if kind == "at":
            thread, _, source = text.partition(" ")
            self._thread(thread).source = source
            self.lines_run += 1
        elif kind == "step":
            self.steps += 1
        else:
            self.notes[kind] = text

    def _thread(self, number: str | bytes) -> _Thread:
        """The state of one thread. If there are too many, the least recently active one
        is dropped.
        """
        thread = self._threads[int(number)] = self._threads.pop(int(number), _Thread())
        if len(self._threads) > MOST_THREADS:
            del self._threads[next(iter(self._threads))]
        return thread
