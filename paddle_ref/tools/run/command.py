"""Putting ``run`` together: pin the device, listen, run the script, report."""

import functools
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.files import replacing
from paddle_ref.dispatch.devices import BACKENDS, current_place, parse_place
from paddle_ref.dispatch.events import Event, StepEvent, listen
from paddle_ref.eager.places import pinned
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
    title = place.name + (" (emulated)" if BACKENDS[place.device].emulated else "")
    script.check()
    paths = [path.resolve() for path in (Path(script.target), report_path, trace_path) if path]
    if len(set(paths)) < len(paths):
        raise InvalidArgument("The script, --report and --trace must be different files.")
    recorder = Recorder(place, script.folder)
    if device is None and "--device" in script.arguments:
        print(
            "paddle-ref: --device comes after the script, so it is the script's.", file=sys.stderr
        )

    @functools.cache
    def say_overridden(asked: str) -> None:
        print(
            f"paddle-ref: the script asks for {asked}, but --device wins: {title}.", file=sys.stderr
        )

    def stop_at_limit(event: Event) -> None:
        if isinstance(event, StepEvent) and max_steps and recorder.steps >= max_steps:
            raise StepLimit

    with ExitStack() as stack:
        report_file = report_path and stack.enter_context(replacing(report_path))
        if trace_path:
            stack.enter_context(tracing(trace_path, f"paddle_ref on {title}", script.folder))
        if device is not None:
            stack.enter_context(pinned(place, say_overridden))
            os.environ["PADDLE_REF_DEVICE"] = place.name  # for the processes that it starts
        with listen(recorder), listen(stop_at_limit):
            outcome = script.run()
        recorder.place = current_place()
        report = recorder.report(outcome.verb)
        if report_file:
            print(json.dumps(report, indent=1, ensure_ascii=False), file=report_file)
    print(f"\n{as_text(report)}", file=sys.__stdout__)
    return outcome.status
