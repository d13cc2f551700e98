"""Tells the user's source files apart from those of paddle_ref and Python."""

import functools
import sys
import sysconfig
from pathlib import Path
from types import FrameType

from paddle_ref.importing.origin import PACKAGE, is_runtime
from paddle_ref.inference.graph import Node

_TRAINER = PACKAGE / "tools" / "trainer"


def is_ours(filename: str) -> bool:
    is_loader = filename == "<frozen runpy>" or filename.startswith("<frozen importlib")
    return is_loader or is_runtime(filename)


@functools.cache
def users_name(filename: str, folder: Path) -> str | None:
    """A short name for one of the user's files, or None for ours and Python's own."""
    path = Path(filename).resolve()
    is_python = (
        path.is_relative_to(sysconfig.get_path("stdlib")) and "site-packages" not in filename
    )
    if path.is_relative_to(_TRAINER):  # under `-m paddle_ref train` it is the script
        return path.relative_to(PACKAGE.parent).as_posix()
    if is_ours(filename) or is_python or filename.startswith("<frozen"):
        return None
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


def calling_line(folder: Path) -> str:
    """The innermost line of the user's code that is running, such as ``tag.py:41``."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if name := users_name(frame.f_code.co_filename, folder):
            return f"{name}:{frame.f_lineno}"
        frame = frame.f_back
    return "unknown"


def describe_node(node: Node) -> str:
    """Name an op of an exported model by its origin, or else by the value that it writes."""
    return f"{node.source or next(filter(None, node.outputs), '')} ({node.op})"
