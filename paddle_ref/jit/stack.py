"""Finds the line of the user's code that is running, for error messages."""

import linecache
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from paddle_ref.core.errors import Unimplemented
from paddle_ref.importing.origin import is_runtime

_LIBRARIES = sys.stdlib_module_names | {"numpy"}
_GO_BETWEENS = ("paddle_ref.jit.", "paddle_ref.eager.tensor")


class Line(NamedTuple):
    file: str
    number: int

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()

    def __str__(self) -> str:
        return f"{Path(self.file).name}:{self.number}"


class Untraceable(Unimplemented):
    """The model does something that an exported file cannot express."""

    def __init__(self, line: Line, problem: str) -> None:
        super().__init__(f"jit.save: {line}: {problem}")


def asker() -> FrameType:
    """The frame that asked for a plain value. It is in the user's code, or in one of our
    functions.
    """
    frame = sys._getframe(1)
    while frame.f_back and _module_of(frame).startswith(_GO_BETWEENS):
        frame = frame.f_back
    return frame


def users_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and not _is_users(frame):
        frame = frame.f_back
    return frame


def line_of(error: BaseException) -> Line:
    """The innermost line of the user's code in an error's traceback."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [Line(frame.f_code.co_filename, number) for frame, number in frames if _is_users(frame)]
    return lines[-1] if lines else users_line()


def users_line() -> Line:
    frame = users_frame()
    return Line(frame.f_code.co_filename, frame.f_lineno)


def _is_users(frame: FrameType) -> bool:
    is_library = _module_of(frame).partition(".")[0] in _LIBRARIES
    return not is_library and not is_runtime(frame.f_code.co_filename)


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
