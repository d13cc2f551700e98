"""The ``run`` command: fix the device, add the listeners, run the script, and report."""

import functools
import itertools
import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ref.core.errors import InvalidArgument, MissingAPI, Unimplemented, unknown
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import current_place, titled
from paddle_ref.dispatch.events import Event, StepEvent, listen
from paddle_ref.distributed.environment import get_rank
from paddle_ref.eager.places import pinned
from paddle_ref.importing.alias import missing_import
from paddle_ref.io.relay import RelayedListener
from paddle_ref.storing.files import replacing, require_writable
from paddle_ref.tools.cards import chosen_card
from paddle_ref.tools.run.report import Recorder
from paddle_ref.tools.run.script import Script, StepLimit
from paddle_ref.tools.run.text import as_html, as_text
from paddle_ref.tools.run.trace import tracing

Report = dict[str, Any]


class Files(NamedTuple):
    """The output files. Each field has the name of its command-line option."""

    report: Path | None = None
    html: Path | None = None
    trace: Path | None = None

    def checked(self, script: Script) -> "Files":
        """The paths are made absolute, since the script may change its directory."""
        files = Files(*(path and for_this_worker(path).absolute() for path in self))
        paths = [path.resolve() for path in (Path(script.target), *files) if path]
        if len(set(paths)) < len(paths):
            raise InvalidArgument(
                "The script, --report, --html and --trace must be different files."
            )
        for path in filter(None, [files.report, files.html]):
            require_writable(path)
        return files

    def save(self, script: Script, report: Report) -> None:
        if self.report:
            with replacing(self.report) as file:
                print(json.dumps(report, indent=1, ensure_ascii=False), file=file)
        if self.html:
            with replacing(self.html) as file:
                file.write(as_html(report, script.target))


def run(
    script: Script, engine: str, device: str | None, files: Files, max_steps: int | None
) -> int:
    """Returns the script's exit status. Where possible, bad options are rejected before
    it starts.
    """
    if engine not in ENGINES:
        raise InvalidArgument(unknown("engine", engine, ENGINES))
    if device is None and "--device" in script.arguments:
        print(
            "paddle-ref: --device comes after the script, so it is the script's.", file=sys.stderr
        )
    files = files.checked(script)
    report, status = ENGINES[engine](script, device, files, max_steps)
    files.save(script, report)
    print(f"\n{as_text(report)}", file=sys.__stdout__)
    return status


def _on_ours(
    script: Script, device: str | None, files: Files, max_steps: int | None
) -> tuple[Report, int]:
    with ExitStack() as stack:
        place = current_place() if device is None else stack.enter_context(chosen_card(device))[1]
        script.check()
        recorder = Recorder(place, script.folder)
        if files.trace:
            title = f"paddle_ref on {titled(place)}"
            stack.enter_context(tracing(files.trace, title, script.folder))
        if device is not None:
            stack.enter_context(held_on(place))
        with listen(recorder), step_limit(max_steps):
            outcome = script.run()
        recorder.place = current_place()
        if outcome.error and _lacks_a_name(outcome.error):
            print(_advice(script, device or recorder.place.name, max_steps), file=sys.stderr)
        return recorder.report(outcome.verb), outcome.status


def _on_paddle(
    script: Script, device: str | None, files: Files, max_steps: int | None
) -> tuple[Report, int]:
    from paddle_ref.tools.run.on_paddle.engine import run_on_paddle

    if files.trace:
        raise InvalidArgument("--trace needs our own engine. Leave out --engine paddle.")
    if not script.is_module:  # a module may be installed in Paddle's Python alone
        script.check()
    device = device or os.environ.get("PADDLE_REF_DEVICE", "").strip() or "cpu"
    # A stream, such as /dev/stdout, must get one report only.
    drafts = Files(
        *(None if path and path.exists() and not path.is_file() else path for path in files)
    )
    return run_on_paddle(script, device, max_steps, functools.partial(drafts.save, script))


ENGINES = {"paddle_ref": _on_ours, "paddle": _on_paddle}


def _lacks_a_name(error: BaseException) -> bool:
    is_ours = isinstance(error, MissingAPI | Unimplemented) or "paddle_ref does not" in str(error)
    inner = error.__cause__
    return is_ours or bool(missing_import(error)) or (inner is not None and _lacks_a_name(inner))


def _advice(script: Script, device: str, max_steps: int | None) -> str:
    words = ["paddle-ref", "run", "--engine", "paddle", "--device", device]
    words += ["--max-steps", str(max_steps)] if max_steps else []
    words += [*["-m"] * script.is_module, script.target, *script.arguments]
    return f"Real Paddle has every name. To get the report from it, run:\n  {shlex.join(words)}"


@contextmanager
def held_on(place: Place) -> Iterator[None]:
    """Use ``place``, whatever device the script asks for."""

    @functools.cache
    def say_overridden(asked: str) -> None:
        message = f"paddle-ref: the script asks for {asked}, but --device wins: {titled(place)}."
        print(message, file=sys.stderr)

    os.environ["PADDLE_REF_DEVICE"] = place.name  # for the processes that it starts
    with pinned(place, say_overridden):
        yield


class _StepCounter(RelayedListener):
    def __init__(self, max_steps: int | None) -> None:
        self._max_steps, self._steps = max_steps, itertools.count(1)

    def describe(self, event: Event) -> StepEvent | None:
        return event if isinstance(event, StepEvent) else None

    def record(self, note: StepEvent) -> None:
        if self._max_steps and next(self._steps) >= self._max_steps:
            raise StepLimit


def step_limit(max_steps: int | None) -> AbstractContextManager[None]:
    """Stop after the given number of steps. Enter it last, so that the other listeners still get
    the last step.
    """
    return listen(_StepCounter(max_steps))


def for_this_worker(path: Path) -> Path:
    """Under the launcher, one worker writes ``report.json``, the next ``report.rank1.json``."""
    rank = get_rank()
    is_device = path.exists() and not path.is_file() and not path.is_dir()  # such as /dev/stdout
    if not rank or is_device:
        return path
    named = path if path.name else path.resolve()
    return named.with_name(f"{named.stem}.rank{rank}{named.suffix}")
