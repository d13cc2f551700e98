"""Putting ``run`` together: pin the device, listen, run the script, report."""

import functools
import itertools
import json
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import current_place, parse_place, titled
from paddle_ref.dispatch.events import Event, StepEvent, listen
from paddle_ref.distributed.environment import get_rank
from paddle_ref.eager.places import pinned
from paddle_ref.io.relay import RelayedListener
from paddle_ref.storing.files import replacing
from paddle_ref.tools.run.report import Recorder, as_text
from paddle_ref.tools.run.script import Script, StepLimit
from paddle_ref.tools.run.trace import tracing


def run(
    script: Script,
    device: str | None,
    report_path: Path | None,
    trace_path: Path | None,
    max_steps: int | None,
) -> int:
    """Returns the script's exit status. Whatever can be refused is refused before it starts."""
    place = current_place() if device is None else parse_place(device)
    script.check()
    report_path = report_path and for_this_worker(report_path)
    trace_path = trace_path and for_this_worker(trace_path)
    paths = [path.resolve() for path in (Path(script.target), report_path, trace_path) if path]
    if len(set(paths)) < len(paths):
        raise InvalidArgument("The script, --report and --trace must be different files.")
    recorder = Recorder(place, script.folder)
    if device is None and "--device" in script.arguments:
        print(
            "paddle-ref: --device comes after the script, so it is the script's.", file=sys.stderr
        )

    with ExitStack() as stack:
        report_file = report_path and stack.enter_context(replacing(report_path))
        if trace_path:
            stack.enter_context(
                tracing(trace_path, f"paddle_ref on {titled(place)}", script.folder)
            )
        if device is not None:
            stack.enter_context(held_on(place))
        with listen(recorder), step_limit(max_steps):
            outcome = script.run()
        recorder.place = current_place()
        report = recorder.report(outcome.verb)
        if report_file:
            print(json.dumps(report, indent=1, ensure_ascii=False), file=report_file)
    print(f"\n{as_text(report)}", file=sys.__stdout__)
    return outcome.status


@contextmanager
def held_on(place: Place) -> Iterator[None]:
    """``place`` wins over whatever the script asks for."""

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
    """Enter it last, so that the other listeners hear of the last step."""
    return listen(_StepCounter(max_steps))


def for_this_worker(path: Path) -> Path:
    """Under the launcher, one worker writes ``report.json``, the next ``report.rank1.json``."""
    rank = get_rank()
    is_device = path.exists() and not path.is_file() and not path.is_dir()  # such as /dev/stdout
    if not rank or is_device:
        return path
    named = path if path.name else path.resolve()
    return named.with_name(f"{named.stem}.rank{rank}{named.suffix}")
