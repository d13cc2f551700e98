"""The ``conform`` command: plan the checks, run them in a worker process, and report."""

import json
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from fnmatch import fnmatchcase
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import NotFound, suggestion
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import current_place, parse_place
from paddle_ref.dispatch.registry import OPS
from paddle_ref.storing.files import replacing
from paddle_ref.tools.conform.examine import Broken
from paddle_ref.tools.conform.plan import FOUNDATIONS, Plan
from paddle_ref.tools.conform.report import Report, as_json, as_junit, as_text
from paddle_ref.tools.conform.results import NOT_REACHED, Result, Subject
from paddle_ref.tools.conform.worker import Worker

INTERRUPTED = "It was interrupted."


def conform(
    device: str | None,
    filters: Sequence[str],
    dtypes: Sequence[str],
    wants_json: bool,
    junit: Path | None,
    timeout: float,
) -> int:
    """The exit status is 0 if something was checked, and nothing failed."""
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # a plug-in may print as it loads
        place = current_place() if device is None else parse_place(device)
        patterns = _split(filters)
        plan = Plan(place, patterns, [as_dtype(name) for name in _split(dtypes)])
        _warn_of_idle(patterns)
        junit_file = junit and stack.enter_context(replacing(junit))
        report = Report(place, *_examined(plan, place, timeout))
        if junit_file:
            print(as_junit(report), file=junit_file)
    print(json.dumps(as_json(report), indent=1) if wants_json else as_text(report))
    return 130 if report.stopped == INTERRUPTED else int(not report.is_fine)


def _examined(plan: Plan, place: Place, timeout: float) -> tuple[list[Result], str | None]:
    """The results, and why the check stopped early, if it did."""
    stopped: str | None = None
    has_begun = False
    console, worker = Console(stderr=True), Worker(place.name, timeout)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(plan.subjects))

        def examine(subject: Subject, broken: Broken) -> Result:
            nonlocal stopped, has_begun
            label = f"{subject.op:<32}{subject.dtype.name:<9}"
            bar.update(task, description=label, completed=plan.subjects.index(subject))
            try:
                if not stopped:
                    result, has_begun = worker.examine(subject, broken), True
                    return result
            except KeyboardInterrupt:
                stopped = INTERRUPTED
            except NotFound as error:  # a crash may leave the device unable to start again
                if not has_begun:
                    raise
                stopped = str(error)
            return Result(subject, unchecked=Counter([NOT_REACHED]))

        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return plan.carry_out(examine), stopped
        finally:
            worker.stop()
            signal.signal(signal.SIGTERM, before)


def _split(options: Sequence[str]) -> list[str]:
    return [word.strip() for option in options for word in option.split(",")]


def _warn_of_idle(patterns: Sequence[str]) -> None:
    names = [*OPS, *FOUNDATIONS]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            advice = suggestion(pattern, names, "op")
            print(f"paddle-ref: no kernel matches {pattern!r}.{advice}", file=sys.stderr)
