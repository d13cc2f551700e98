"""``paddle-ref gallery``: the examples as integration tests."""

from collections.abc import Sequence
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.tools.site.execute import checked_devices, execute, label
from paddle_ref.tools.site.project import Project


def run_gallery(names: Sequence[str], devices: Sequence[str]) -> bool:
    """Print each example's result on each device, and return whether none failed."""
    project = Project.find()
    by_name = {_short(example.path): example for example in project.examples()}
    for name in names:
        if _short(name) not in by_name:
            raise InvalidArgument(unknown("example", name, by_name))
    chosen = [by_name[name] for name in dict.fromkeys(map(_short, names))] or list(by_name.values())

    states = []
    for result in execute(project, chosen, checked_devices(devices), keep_settings=True):
        states.append(result.state)
        note = f" ({result.note})" if result.note else ""
        print(f"{_short(result.path)} on {label(result.device)}: {result.state}{note}", flush=True)
        for finding in result.findings:
            print(finding)
    print(", ".join(f"{states.count(state)} {state}" for state in ("passed", "failed", "skipped")))
    return "failed" not in states


def _short(name: str) -> str:
    return Path(name).stem.removeprefix("plot_")
