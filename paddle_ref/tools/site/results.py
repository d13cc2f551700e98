"""Each example's result on each device, kept beside its generated page for the next build."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.execute import Result
from paddle_ref.tools.site.project import Project


def record(project: Project, results: Sequence[Result]) -> None:
    for example in project.examples():
        own = [replace(each, findings=[]) for each in results if each.path == example.path]
        if own:
            file = _file(project, example)
            file.parent.mkdir(parents=True, exist_ok=True)
            saved = {"text": example.text, "results": [asdict(each) for each in own]}
            file.write_text(json.dumps(saved), encoding="utf-8")


def recorded(project: Project, example: Document) -> list[Result]:
    """Nothing, if the example has not run since it was last edited."""
    file = _file(project, example)
    saved = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    if saved.get("text") != example.text:
        return []
    return [Result(**each) for each in saved["results"]]


def _file(project: Project, example: Document) -> Path:
    return project.root / f"{example.docname}.results.json"
