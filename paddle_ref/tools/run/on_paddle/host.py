"""The process in which the user's script runs on real Paddle.

It runs as a script, perhaps under the older Python of a vendor's image, so it imports nothing of
ours. Paddle logs each kernel to file descriptor 2. Between those lines we write notes, which say
where the script is.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import json
import os
import runpy
import sys
import sysconfig
import threading
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, Callable  # noqa: UP035 (for an older Python)

NOTE = "\x1epaddle-ref "
LOG = os.dup(2) if __name__ == "__main__" else 2  # the script may point 2 elsewhere


class StepLimit(BaseException):
    """Ends the script. It is not an ``Exception``, so ``except Exception`` does not catch it."""


def note(text: str) -> None:
    try:
        os.write(LOG, f"{NOTE}{text}\n".encode(errors="replace"))
    except BrokenPipeError:  # the command was killed, so nobody waits for this run
        os._exit(1)


def follow_lines(folder: Path, paddles_folder: Path) -> None:
    """Write a note whenever a thread moves to another line of the user's code."""
    standard, last = Path(sysconfig.get_path("stdlib")), threading.local()

    @functools.lru_cache(maxsize=None)  # noqa: UP033 (for an older Python)
    def users_name(filename: str) -> str | None:
        path = Path(filename).resolve()
        is_python = standard in path.parents and "site-packages" not in filename
        if is_python or filename == __file__ or paddles_folder in path.parents:
            return None
        with contextlib.suppress(OSError):
            # Tracing lines is slow, so we skip libraries that never mention Paddle.
            is_own = folder in path.parents and "site-packages" not in filename
            if path.is_file() and (is_own or b"paddle" in path.read_bytes()):
                name = path.relative_to(folder).as_posix() if folder in path.parents else path.name
                return name.replace("\n", " ")
        return None

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        at: FrameType | None = frame.f_back if event == "return" else frame
        while at and not users_name(at.f_code.co_filename):
            at = at.f_back
        where = f"{users_name(at.f_code.co_filename)}:{at.f_lineno}" if at else "unknown"
        text = f"at {threading.get_native_id()} {where}"
        if text != getattr(last, "text", None):
            last.text = text
            note(text)
        return on_line

    def on_call(frame: FrameType, *_: Any) -> Any:
        return on_line if users_name(frame.f_code.co_filename) else None

    threading.settrace(on_call)
    sys.settrace(on_call)


def count_steps(paddle: Any, max_steps: int | None) -> None:
    """An optimizer's ``step`` may call that of its base class. Only the outer call counts."""
    steps, inside = [0], threading.local()

    def counting(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def counted(*arguments: Any, **options: Any) -> Any:
            if getattr(inside, "step", False) or not paddle.in_dynamic_mode():
                return method(*arguments, **options)
            inside.step = True
            try:
                result = method(*arguments, **options)
            finally:
                inside.step = False
            note("step")
            steps[0] += 1
            if max_steps and steps[0] >= max_steps:
                raise StepLimit
            return result

        return counted

    kinds = [paddle.optimizer.Optimizer]
    for kind in kinds:
        kinds.extend(kind.__subclasses__())
        for name in {"step", "minimize"} & vars(kind).keys():
            setattr(kind, name, counting(getattr(kind, name)))


def replace(original: Any, new: Any) -> None:
    """Paddle's modules import functions from each other, so one must be replaced in many
    modules.
    """
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "paddle" and module is not None:
            for key in [key for key, value in vars(module).items() if value is original]:
                setattr(module, key, new)


def hold_on(paddle: Any, device: str, card: str, title: str) -> None:
    """Make the script use ``device``, whichever card it asks for. The script sees the name
    ``card``.
    """
    place, kind = paddle.set_device(device), card.partition(":")[0]

    @functools.lru_cache(maxsize=None)  # noqa: UP033 (for an older Python)
    def asked_for(name: str) -> Any:
        if name.lower().partition(":")[0] != kind:
            print(
                f"paddle-ref: the script asks for {name}, but --device wins: {title}.",
                file=sys.stderr,
            )
        return place

    def redirected(convert: Callable[..., Any]) -> Callable[..., Any]:
        def to_place(name: Any = None) -> Any:
            is_card = isinstance(name, str) and name.lower() not in ("cpu", "gpu_pinned")
            return asked_for(name) if is_card else convert(name)

        return to_place

    for convert in (paddle.device._convert_to_place, paddle.base.framework._get_paddle_place):
        replace(convert, redirected(convert))
    replace(
        paddle.set_device, lambda device: asked_for(device) if isinstance(device, str) else place
    )
    paddle.Tensor.cuda = lambda self, *_, **__: self.to(asked_for("gpu"))
    for name, given in {"CUDAPlace": "gpu", "XPUPlace": "xpu", "CustomPlace": None}.items():
        if not isinstance(place, getattr(paddle, name)):
            _redirect_place(paddle, name, lambda first, given=given: asked_for(given or first))
    if device == "cpu" != kind:
        _pretend(paddle, card, kind)


def _redirect_place(paddle: Any, name: str, asked_for: Callable[..., Any]) -> None:
    """Paddle refuses to make the place of a card that it was not built for."""
    real = getattr(paddle, name)

    class Redirected(type):
        def __call__(cls, first: Any = 0, *_: Any, **__: Any) -> Any:
            return asked_for(first)

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real)

    replace(real, Redirected(name, (), {}))


def _pretend(paddle: Any, card: str, kind: str) -> None:
    """Tell scripts that their card exists. Paddle's own code must still get the true answer."""
    custom = [] if kind in ("gpu", "xpu") else [kind]
    answers: dict[str, Callable[..., Any]] = {
        "get_device": lambda input=None: card if input is None else -1,
        "get_available_device": lambda: [card],
        "get_all_custom_device_type": lambda: custom,
        "is_compiled_with_custom_device": lambda device_type: device_type in custom,
        "is_compiled_with_xpu": lambda: kind == "xpu",
        "is_compiled_with_cuda": lambda: kind == "gpu",
        "synchronize": lambda device=None: None,
    }

    def two_faced(real: Callable[..., Any], answer: Callable[..., Any]) -> Callable[..., Any]:
        def function(*arguments: Any, **options: Any) -> Any:
            is_paddle = sys._getframe(1).f_code.co_filename.startswith(paddle.__path__[0] + os.sep)
            return (real if is_paddle else answer)(*arguments, **options)

        return function

    for name, answer in answers.items():
        real = getattr(paddle.device, name)
        replace(real, two_faced(real, answer))


def run_script(target: str, is_module: bool) -> None:
    try:
        if is_module:
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(str(Path(target).absolute()), run_name="__main__")
    except StepLimit:
        note("limit")
        sys.stdout.flush()
        os._exit(0)  # the script's threads would wait for steps that never come
    except KeyboardInterrupt:
        note("interrupted")
        sys.exit(130)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename in (
            __file__,
            runpy.run_path.__code__.co_filename,
        ):
            frames = frames.tb_next
        sys.stdout.flush()
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)
    finally:
        note("end")


def main(job: dict[str, Any]) -> None:
    # The script's own messages go straight to the terminal, and not through the log.
    own = open(job["stderr"], "w", 1, sys.stderr.encoding, "backslashreplace")  # noqa: SIM115, PTH123
    sys.stderr = sys.__stderr__ = own  # type: ignore[misc]
    # Real Paddle is a package. A file `paddle.py` on the path is our shim, which imports
    # paddle_ref.
    sys.path[:] = [entry for entry in sys.path[1:] if not Path(entry, "paddle.py").is_file()]
    try:
        import paddle
    except Exception as error:
        note(f"absent {type(error).__name__}: {' '.join(str(error).split())}")
        return
    os.environ.pop("GLOG_vmodule")  # the processes that the script starts are not watched
    note(f"paddle {paddle.__version__}")
    hold_on(paddle, job["device"], job["card"], job["title"])
    count_steps(paddle, job["max_steps"])
    sys.argv = [job["target"], *job["arguments"]]
    sys.path.insert(0, job["folder"])
    package = job["target"].partition(".")[0]
    if job["is_module"] and not (package and importlib.util.find_spec(package)):
        note(f"no-module {job['target']!r}")
        return
    follow_lines(Path(job["folder"]), Path(paddle.__path__[0]).resolve())
    run_script(job["target"], job["is_module"])


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
