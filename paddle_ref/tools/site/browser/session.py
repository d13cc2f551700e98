"""Runs a page's blocks, and the playground's scripts, inside the browser.

Starting a page again unloads paddle_ref. So this file stands outside the package there, and
imports it only inside functions.
"""

import ast
import contextlib
import doctest
import errno
import io
import json
import linecache
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

MOST_OUTPUT = 200_000  # characters
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# What a browser lacks: by the name of its module, and by the words of the error that says so.
MODULES = {
    "numba": "Numba",
    "llvmlite": "Numba",
    "mpi4py": "MPI",
    "paddle": "PaddlePaddle",
    "PIL": "Pillow",
    "yaml": "PyYAML",
}
MODULES |= {name: name for name in ("matplotlib", "ml_dtypes", "typer")}
MESSAGES = {
    "Numba does not load": "Numba",
    "oneMKL is not installed": "oneMKL",
    "start new thread": "threading",
}
NEEDS = {"simd": "Numba", "mkl": "oneMKL", "mpi": "MPI", "paddle": "PaddlePaddle", "cmake": "CMake"}
_ENVIRONMENT = dict(os.environ)
_PATH, _FINDERS = list(sys.path), list(sys.meta_path)
sys.dont_write_bytecode = False  # so that importing paddle_ref again is quick


class Output(io.StringIO):
    """Keeps what is printed, and passes it on to the page as it comes."""

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self.show = show

    def write(self, text: str) -> int:
        if (room := MOST_OUTPUT - self.tell()) > 0:
            self.show(text[:room] + "\n…" * (len(text) >= room))
            super().write(text[:room])
        return len(text)


@contextlib.contextmanager
def printing_to(output: Output) -> Iterator[None]:
    before = sys.__stdout__
    sys.__stdout__ = output  # type: ignore[misc,assignment]
    try:
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            yield
    finally:
        sys.__stdout__ = before  # type: ignore[misc]


def start_again() -> None:
    """Forget every variable, file, flag and registered kernel."""
    for name, module in list(sys.modules.items()):
        is_readers = (getattr(module, "__dict__", {}).get("__file__") or "").startswith(
            tempfile.gettempdir()
        )
        if is_readers or name.partition(".")[0] in ("paddle_ref", "paddle"):
            del sys.modules[name]
    os.environ.clear()
    os.environ.update(_ENVIRONMENT)
    os.chdir("/")  # in a browser, the current folder cannot be removed
    if (folder := Path(tempfile.gettempdir(), "page")).exists():
        shutil.rmtree(folder)
    folder.mkdir()
    os.chdir(folder)
    sys.path[:], sys.meta_path[:] = [str(folder), *_PATH], _FINDERS


def what_is_lacking(error: BaseException) -> str | None:
    if isinstance(error, ModuleNotFoundError):
        return MODULES.get((error.name or "").partition(".")[0])
    if isinstance(error, OSError) and error.errno == errno.ENOTSUP:
        return "subprocess"
    return next((name for words, name in MESSAGES.items() if words in str(error)), None)


def statements(kind: str, text: str) -> list[tuple[Any, str | None]]:
    """Each compiled statement, with the output that the page shows for it, if that is known."""
    if kind == "pycon":
        examples = doctest.DocTestParser().get_examples(text)
        return [(compile(each.source, "<page>", "single"), each.want) for each in examples]
    linecache.cache["<page>"] = len(text), None, text.splitlines(True), "<page>"
    if kind == "cell":
        return [(compile(text, "<page>", "exec"), None)]
    typed = (ast.Interactive([each]) for each in ast.parse(text, "<page>").body)
    return [(compile(each, "<page>", "single"), None) for each in typed]


class Page:
    """The blocks of one page share their variables, as the lines of one interpreter do."""

    def __init__(self, device: str, needs: list[str]) -> None:
        start_again()
        self.device, self.names = device, {"__name__": "__main__"}
        self.needs = [NEEDS[name] for name in needs if name in NEEDS]
        self.lacked: list[str] = []  # by the blocks so far

    def run(self, block: dict[str, str], output: Output) -> dict[str, Any]:
        """The state is ``ran``, ``differs`` from the page, ``failed``, or ``lacks`` something."""
        if name := block.get("name"):
            Path(name).write_text(block["text"], encoding="utf-8")
        if block["kind"] == "script" and name:
            return {
                "state": "failed" if run_script(name, self.device or block["device"]) else "ran"
            }
        if block["kind"] == "file":
            return {"state": "ran"}
        try:
            with self._on_device():
                return self._execute(statements(block["kind"], block["text"]), output)
        except SyntaxError as error:
            print("".join(traceback.format_exception_only(error)), end="")
            return {"state": "failed"}

    def _execute(self, todo: list[tuple[Any, str | None]], output: Output) -> dict[str, Any]:
        state, lacking = "ran", []
        for code, expected in todo:
            start = output.tell()
            try:
                exec(code, self.names)
            except (Exception, SystemExit) as error:
                if cause := what_is_lacking(error):
                    lacking.append(cause)
                elif self.lacked and isinstance(error, NameError):  # a skipped block defines it
                    lacking.append(self.lacked[-1])
                print_error(error)
                self.lacked += lacking[-1:]
                state = "failed"
                if expected is None:
                    break
                continue
            printed = output.getvalue()[start:]
            is_same = expected is None or doctest.OutputChecker().check_output(
                expected, printed, OPTIONS
            )
            state = "differs" if state == "ran" and not is_same else state
        if state == "differs" and not self.device:
            lacking += self.needs
        return {"state": "lacks", "what": lacking[0]} if lacking else {"state": state}

    def _on_device(self) -> contextlib.AbstractContextManager[Any]:
        """The reader's choice wins over the page's own ``set_device``."""
        if not self.device:
            return contextlib.nullcontext()
        from paddle_ref.dispatch.devices import parse_place
        from paddle_ref.eager.places import pinned

        return pinned(parse_place(self.device), lambda asked: None)


def print_error(error: BaseException) -> None:
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if frame.filename == "<page>"]
    print("".join(shown.format()), end="")


def run_script(name: str, device: str, max_steps: int | None = None) -> int:
    from paddle_ref.tools.run.command import Files, run
    from paddle_ref.tools.run.script import Script

    return run(Script(name, False, []), "paddle_ref", device, Files(), max_steps)


def play(request: dict[str, Any], content: Any) -> dict[str, Any]:
    """The playground: ``run`` for a script, or ``audit`` for a model's program."""
    start_again()
    from paddle_ref.core.errors import Error
    from paddle_ref.tools.audit.command import audit

    try:
        if request["action"] == "audit":
            (path := Path(Path(request["name"]).name)).write_bytes(content.to_bytes())
            audit([path], [], [], False, None)
            return {"state": "ran"}
        Path("script.py").write_text(request["text"], encoding="utf-8")
        status = run_script("script.py", request["device"], request["steps"])
    except (Error, OSError) as error:
        print(f"paddle-ref: {error}")
        status = 2
    return {"state": "failed" if status else "ran"}


_page: list[Page] = []


def answer(message: str, show: Callable[[str], None], content: Any = None) -> str:
    """What the worker calls. Both the message and the result are JSON."""
    request = json.loads(message)
    with printing_to(output := Output(show)):
        if request["action"] == "start":
            _page[:] = [Page(request["device"], request["needs"])]
            os.environ["PADDLE_REF_DEVICE"] = request["usual"]
            result: dict[str, Any] = {"state": "ran"}
        elif request["action"] == "block":
            result = _page[0].run(request, output)
        else:
            result = play(request, content)
    return json.dumps(result)
