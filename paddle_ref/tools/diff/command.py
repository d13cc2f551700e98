"""Putting ``diff`` together: run the subject on the device, watch, and report."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.files import replacing
from paddle_ref.dispatch.devices import parse_place
from paddle_ref.tools.diff.cli import is_script
from paddle_ref.tools.diff.model import Model
from paddle_ref.tools.diff.page import as_html
from paddle_ref.tools.diff.reproduce import save_failing_calls
from paddle_ref.tools.diff.text import as_text
from paddle_ref.tools.diff.watch import Watcher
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
    as_json: bool,
    max_steps: int | None,
    out: Path,
) -> int:
    """Whatever can be refused is refused before the run starts."""
    place, other = parse_place(device), parse_place(against)
    source = chosen.name if isinstance(chosen, Model) else None
    watcher = Watcher(place, other, chosen.folder, source)
    out, started_in = for_this_worker(out), Path.cwd()
    files = {"html": out / "report.html", "json": out / "report.json"}
    with ExitStack() as stack:
        opened = {kind: stack.enter_context(replacing(path)) for kind, path in files.items()}
        stdout = stack.enter_context(_stdout_for_us_alone()) if as_json else sys.stdout
        with held_on(place), watcher.watching(), step_limit(max_steps):
            outcome = chosen.run()
        os.chdir(started_in)  # the script may have left
        report = watcher.report(outcome.verb)
        report["caveats"] += chosen.caveats() if isinstance(chosen, Model) else []
        report["reproduce"] = save_failing_calls(watcher, out)
        report["files"] = {kind: str(path) for kind, path in files.items()}
        in_json = json.dumps(report, indent=1, allow_nan=False)
        print(in_json, file=opened["json"])
        opened["html"].write(as_html(report))
        print(in_json if as_json else f"\n{as_text(report)}", file=stdout, flush=True)
    return 1 if _found_something(report) else outcome.status


def _found_something(report: dict[str, Any]) -> bool:
    """An infinity is often meant, as in a mask. A NaN is not."""
    has_nan = any(each["value"] == "NaN" and not each["skipped"] for each in report["nonfinite"])
    checked_nothing = not report["calls"]["agrees"] and report["outcome"] == "finished"
    return bool(report["first"] or has_nan or checked_nothing)


@contextmanager
def _stdout_for_us_alone() -> Iterator[Any]:
    """From now on, what the script, its children and its exit handlers print goes to stderr."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as ours:
        os.dup2(2, 1)
        yield ours
