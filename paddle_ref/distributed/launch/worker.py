"""One worker: it joins the others, runs the script with ``paddle`` meaning us, and leaves."""

import os
import runpy
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

from paddle_ref.core.errors import Error
from paddle_ref.distributed import mpi
from paddle_ref.importing.alias import as_paddle, missing_import

_INTERRUPTED = 130  # the exit status after Ctrl-C


def main() -> int:
    kind, *sys.argv = sys.argv[1:]
    threading.Thread(target=_die_with, args=[os.getppid()], daemon=True).start()
    has_company = mpi.world_size() > 1
    try:
        if has_company:  # even if the script never asks: the others must notice when it leaves
            mpi.connect()
        status = _run(sys.argv[0], is_module=kind == "module")
        if has_company and status in (0, _INTERRUPTED):
            mpi.leave(interrupted=status == _INTERRUPTED)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    return status


def _run(target: str, is_module: bool) -> int:
    try:
        with as_paddle():
            if is_module:
                runpy.run_module(target, run_name="__main__", alter_sys=True)
            else:
                # The script's folder takes the place of the current one, as it does in Python.
                sys.path[: 0 if sys.flags.safe_path else 1] = [str(Path(target).resolve().parent)]
                runpy.run_path(str(Path(target).absolute()), run_name="__main__")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SystemExit as request:
        if isinstance(request.code, int | None):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return 1
    except Exception as error:
        shown = traceback.TracebackException.from_exception(error)
        shown.stack[:] = [f for f in shown.stack if f.filename not in (__file__, "<frozen runpy>")]
        print(*shown.format(), missing_import(error) or "", sep="", file=sys.stderr)
        return 1
    return 0


def _die_with(keeper: int) -> None:
    """Without its keeper, nobody would notice this worker any more, or stop it."""
    while os.getppid() == keeper:
        time.sleep(1)
    os.killpg(keeper, signal.SIGKILL)  # the keeper's process group, which is ours


if __name__ == "__main__":
    exit_status = main()
    if exit_status not in (0, _INTERRUPTED):  # a thread of the script must not keep all waiting
        last_resort = threading.Timer(3, os._exit, [exit_status])
        last_resort.daemon = True
        last_resort.start()
    sys.exit(exit_status)
