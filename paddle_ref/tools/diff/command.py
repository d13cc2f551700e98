"""The ``diff`` command: run the script or model on the device, check each call, and report."""

import faulthandler
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.storing.files import replacing
from paddle_ref.tools.diff.folder import Folder
from paddle_ref.tools.diff.model import Model
from paddle_ref.tools.diff.page import as_html
from paddle_ref.tools.diff.reproduce import save_failing_calls
from paddle_ref.tools.diff.text import as_text, in_headline
from paddle_ref.tools.diff.watch import Watcher
from paddle_ref.tools.files import is_script
from paddle_ref.tools.run.command import for_this_worker, held_on, step_limit
from paddle_ref.tools.run.script import Script


def subject(
    target: str,
    is_module: bool,
    arguments: Sequence[str],
    shapes: Sequence[str],
    inputs: Path | None,
    seed: int,
) -> Script | Model:
    if not is_module and Path(target).suffix in (".yaml", ".yml"):
        raise InvalidArgument(f"For a training config, write: -m paddle_ref train -c {target}")
    if is_module or is_script(target):
        if shapes or inputs or seed:
            raise InvalidArgument("--shape, --inputs and --seed are for a model, not a script.")
        script = Script(target, is_module, arguments)
        script.check()
        return script
    if arguments:
        raise InvalidArgument(f"A model takes no arguments, but {arguments[0]!r} follows it.")
    return Model(target, shapes, inputs, seed)


def diff(
    chosen: Script | Model,
    device: str,
    against: str,
    json_to: TextIO | None,
    max_steps: int | None,
    out: Path | None,
) -> int:
    """Compare two devices. Invalid options are rejected before the run starts, where possible."""
    place, other = parse_place(device), parse_place(against)
    if place == other != CPU:  # the cpu's fast kernels are compared with its plain ones
        raise InvalidArgument(f"{place.name} would agree with itself. Give another --against.")
    source = chosen.name if isinstance(chosen, Model) else None
    watcher = Watcher(place, other, chosen.folder, source)
    folder = Folder(for_this_worker(out or Path("diff_report")))

    def reported(outcome: str) -> dict[str, Any]:
        report = watcher.report(outcome)
        report.update(reproduce=[], files=None)
        report["caveats"] += chosen.caveats() if isinstance(chosen, Model) else []
        # An earlier run's report must not be mistaken for this one's.
        if out or folder.exists() or in_headline(report):
            report["reproduce"] = save_failing_calls(watcher, folder)
            _save(report, folder)
            folder.remove_unclaimed()
        return report

    # A later kernel may crash the process, so print the finding and save the files now.
    faulthandler.enable(file=2)
    watcher.on_evidence = _rationed(lambda: reported("had not ended"))
    if folder.exists():
        watcher.on_evidence()
    with held_on(place), watcher.watching(), step_limit(max_steps):
        outcome = chosen.run()
    watcher.ended_by(outcome.error)
    report = reported(outcome.verb)
    text = _as_json(report) if json_to else f"\n{as_text(report)}"
    print(text, file=json_to or sys.__stdout__, flush=True)
    checked_nothing = not report["calls"]["agrees"] and outcome.status == 0
    return 1 if in_headline(report) or checked_nothing else outcome.status


def _rationed(save: Callable[[], object]) -> Callable[[], None]:
    """Limit how often the report is saved, since there may be thousands of findings. Saving may
    take five seconds, plus a tenth of the run's time.
    """
    started, spent = time.monotonic(), 0.0

    def save_if_there_is_time() -> None:
        nonlocal spent
        if spent < 5 + ((now := time.monotonic()) - started) / 10:
            save()
            spent += time.monotonic() - now

    return save_if_there_is_time


def _save(report: dict[str, Any], folder: Folder) -> None:
    with folder.claiming("report", ".html", ".json") as (html_path, json_path):
        report["files"] = {"html": folder.shown(html_path), "json": folder.shown(json_path)}
        with replacing(html_path) as html_file, replacing(json_path) as json_file:
            html_file.write(as_html(report))
            print(_as_json(report), file=json_file)


def _as_json(report: dict[str, Any]) -> str:
    return json.dumps(report, indent=1, allow_nan=False)


@contextmanager
def stdout_for_us_alone() -> Iterator[TextIO]:
    """From now on, what plug-ins, the script and its children print goes to stderr."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as ours:
        os.dup2(2, 1)
        yield ours
