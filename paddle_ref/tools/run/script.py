"""Runs the user's script or module as Python would, but ``import paddle`` gives paddle_ref."""

import importlib.util
import os
import runpy
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from paddle_ref.core.errors import Error, InvalidArgument
from paddle_ref.importing.alias import as_paddle, missing_import
from paddle_ref.tools.run.source import is_ours

_FOR_CHILDREN = str(Path(__file__).with_name("for_children"))
_OWN_PROCESS = os.getpid()
ENDED_AS_PLANNED = ("finished", "reached --max-steps")  # the verbs of a run that did not break off


class StepLimit(BaseException):
    """Ends the script. It is not an ``Exception``, so ``except Exception`` does not catch it."""


class _Terminated(BaseException):
    pass


def _on_terminate(*_: object) -> None:
    if os.getpid() != _OWN_PROCESS:  # a forked child has no report to write
        os._exit(143)
    raise _Terminated


class Outcome(NamedTuple):
    verb: str  # completes "the script ..."
    status: int
    error: BaseException | None = None  # the exception that ended it, if any


class Script(NamedTuple):
    target: str
    is_module: bool
    arguments: Sequence[str]

    @property
    def folder(self) -> Path:
        return Path.cwd() if self.is_module else Path(self.target).resolve().parent

    def check(self) -> None:
        if not self.is_module:
            if not Path(self.target).is_file():
                raise InvalidArgument(f"There is no script {self.target}.")
            return
        sys.path.insert(0, str(self.folder))
        package = self.target.partition(".")[0]
        if not package or importlib.util.find_spec(package) is None:
            raise InvalidArgument(f"There is no module {self.target}.")

    def run(self) -> Outcome:
        sys.argv = [self.target, *self.arguments]
        sys.path[:0] = [str(self.folder), _FOR_CHILDREN]
        inherited = os.environ.get("PYTHONPATH", "")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_FOR_CHILDREN, inherited]))
        signal.signal(signal.SIGTERM, _on_terminate)
        try:
            with as_paddle():
                if self.is_module:
                    runpy.run_module(self.target, run_name="__main__", alter_sys=True)
                else:
                    runpy.run_path(str(Path(self.target).absolute()), run_name="__main__")
                # As Python does at exit, wait for the non-daemon threads.
                threading._shutdown()  # type: ignore[attr-defined]
        except _Terminated as error:
            return Outcome("was terminated", 143, error)
        except StepLimit:
            return Outcome("reached --max-steps", 0)
        except KeyboardInterrupt as error:
            return Outcome("was interrupted", 130, error)
        except SystemExit as request:
            if isinstance(request.code, int | None):
                return Outcome("failed", request.code) if request.code else Outcome("finished", 0)
            print(request.code, file=sys.stderr)
            return Outcome("failed", 1)
        except Exception as error:
            _print_traceback(error)
            return Outcome("failed", 1, error)
        return Outcome("finished", 0)


def _print_traceback(error: Exception) -> None:
    """Print the traceback without our frames. For an unexpected error inside paddle_ref, the
    innermost frames are kept.
    """
    shown = traceback.TracebackException.from_exception(error)
    frames = list(shown.stack)
    last_users = max((i for i, f in enumerate(frames) if not is_ours(f.filename)), default=-1)
    is_diagnosed = isinstance(error, Error | ImportError | SyntaxError)
    shown.stack[:] = [
        frame
        for position, frame in enumerate(frames)
        if not is_ours(frame.filename) or (position > last_users and not is_diagnosed)
    ]
    sys.stdout.flush()
    print("".join(shown.format()), end="", file=sys.stderr)
    if note := missing_import(error):
        print(note, file=sys.stderr)
