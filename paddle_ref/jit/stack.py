"""What the call stack says about an op: who called it, and with which arguments."""

import ast
import functools
import linecache
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from paddle_ref.core.errors import Unimplemented
from paddle_ref.importing.origin import is_runtime
from paddle_ref.nn.functional.windows import is_same


class Untraceable(Unimplemented):
    """The model does something that a fixed list of ops cannot express."""

    def __init__(self, line: str, problem: str) -> None:
        super().__init__(f"jit.save: {line}: {problem}")


def _padding(given: dict[str, Any]) -> dict[str, Any]:
    return {"same": is_same(given["padding"]), "layout": str(given["layout"])}


def _pooling(given: dict[str, Any]) -> dict[str, Any]:
    return _padding(given) | {"ceil_mode": bool(given["ceil_mode"])}


def _resizing(given: dict[str, Any]) -> dict[str, Any]:
    by_factor = given["size"] is None and not given["recompute_scale_factor"]
    return {
        "factors": tuple(map(float, given["given"])) if by_factor else (),
        "align_corners": bool(given["align_corners"]),
        "align_mode": int(given["align_mode"]),
    }


# A kernel is told the margins for one image, but a file must say "SAME". For each function that
# works such things out, this is how to read what it was asked from its local variables.
_ASKED: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    **dict.fromkeys(["conv2d", "conv2d_transpose"], _padding),
    **dict.fromkeys(["max_pool2d", "avg_pool2d"], _pooling),
    "adaptive_avg_pool2d": lambda given: {"layout": str(given["layout"])},
    "interpolate": _resizing,
    "arange": lambda given: {"end": given["end"]},
}


def frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def is_users(filename: str) -> bool:
    return not is_runtime(filename)


def users_line() -> str:
    """The innermost line of the user's code that is running, such as ``model.py:41``."""
    frame = next(frame for frame in frames() if is_users(frame.f_code.co_filename))
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def is_running(function: Callable[..., Any]) -> bool:
    return any(frame.f_code is function.__code__ for frame in frames())


def asked_for(op: str) -> dict[str, Any]:
    if not any(word in op for word in ("conv", "pool", "interp", "arange")):
        return {}
    for frame in frames():
        if is_users(frame.f_code.co_filename):
            break
        if read := _ASKED.get(frame.f_code.co_name):
            return read(frame.f_locals)
    return {}


def layer_name(names: dict[int, str]) -> str:
    """The name of the innermost running layer, among ``names``, which is keyed by ``id``."""
    calls = (frame for frame in frames() if frame.f_code.co_qualname == "Layer.__call__")
    return next(filter(None, (names.get(id(frame.f_locals["self"])) for frame in calls)), "")


def is_check(frame: FrameType) -> bool:
    """Whether ``frame`` is in an ``assert``, or in the test of an ``if`` that only raises."""
    return frame.f_lineno in _lines_of_checks(syntax_of(frame.f_code))


@functools.lru_cache(maxsize=32)
def _lines_of_checks(tree: ast.AST) -> set[int]:
    checks: list[Any] = []
    for node in ast.walk(tree):
        match node:
            case ast.Assert():
                checks.append(node)
            case ast.If(test, [*_, ast.Raise()]):
                checks.append(test)
    return {line for node in checks for line in range(node.lineno, node.end_lineno + 1)}


def syntax_of(code: CodeType) -> ast.AST:
    """The whole file that ``code`` is from."""
    return _parsed("".join(linecache.getlines(code.co_filename)))


@functools.lru_cache(maxsize=32)
def _parsed(source: str) -> ast.AST:
    try:
        return ast.parse(source)
    except SyntaxError:  # a notebook's cell, or a file that has changed since it was loaded
        return ast.parse("")
