"""Building one preview: the site with a banner, the list of changes, and the comment."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from paddle_ref.core.errors import InvalidArgument, printable, suggestion
from paddle_ref.tools.files import read_text, replace_folder
from paddle_ref.tools.site import catalogs, gates
from paddle_ref.tools.site.build import TEMPLATES
from paddle_ref.tools.site.catalogs import Translation
from paddle_ref.tools.site.execute import Result
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.git import commit_of, git
from paddle_ref.tools.site.preview.cache import Cache
from paddle_ref.tools.site.preview.changes import Change, Version, compare
from paddle_ref.tools.site.preview.comment import WORDS, preview_comment
from paddle_ref.tools.site.project import PARTS, Project
from paddle_ref.tools.site.prose import needs_translation
from paddle_ref.tools.site.results import record

SUMMARY = "preview.json"
_READ_PAGES = "doctrees/gettext"


class Request(NamedTuple):
    """What is None is taken from GitHub's event, or else from the last commit."""

    number: int
    base: str | None = None
    title: str | None = None
    description: str | None = None


class Preview(NamedTuple):
    changes: list[Change]
    findings: list[Finding]
    is_built: bool


def build_preview(project: Project, program: Any, request: Request, out: Path) -> Preview:
    """Preview the working tree. A gate's finding is reported, but does not stop the build."""
    if not (commit := commit_of(project.root, "HEAD")):
        raise InvalidArgument("A preview needs a git checkout of the project, with a commit.")
    base, title, description = _completed(project.root, request)
    fork_point = _fork_point(project.root, base)
    if out.is_file() or (any(out.glob("*")) and not (out / SUMMARY).exists()):
        raise InvalidArgument(f"{out} holds something else than a preview. Choose another --out.")
    is_dirty = bool(git(project.root, "status", "--porcelain", "--", *PARTS, "paddle_ref"))
    banner = {"pr": request.number, "commit": commit[:7], "is_dirty": is_dirty, "title": title}

    documents, cache = project.documents(), Cache(project.root / "_build" / "preview" / "cache")
    _say("Running the pages and examples whose code has changed...")
    results: list[Result] = []
    for result in cache.results("head", project, documents):
        if not results or results[-1].path != result.path:
            _say(f"  {result.path}")
        results.append(result)
    with cache.staged("head", project) as stage:
        _say("Reading the translations...")
        pages = catalogs.translations(stage) or []
        record(Project(stage.source), results)  # so that the build need not run them again
        _say("Building the site in both languages...")
        stage.add_runtime()
        built = stage.build(banner)
        _say("Checking the gates...")
        failures = [finding for result in results for finding in result.findings]
        failures += gates.proofread(stage, documents, pages, program)
        findings = sorted({*failures, *built.findings})
        if not built.is_complete:
            return Preview([], findings, False)
        _say(f"Comparing with {base}...")
        head = Version(project, pages, stage.folder / _READ_PAGES)
        changes = _changes(head, fork_point, results, cache)
        summary = {
            "format": 1,
            "pr": request.number,
            "commit": commit,
            "base": base,
            "pages": [{k: getattr(c, k) for k in ("docname", "state", "reasons")} for c in changes],
            "findings": findings,
            "examples": _examples(results),
        }
        page = jinja2.Template(read_text(TEMPLATES / "changes.html"), autoescape=True).render(
            banner=banner,
            base=base,
            changes=changes,
            findings=findings,
            words=WORDS,
            needs_translation=needs_translation,
        )
        files = {
            SUMMARY: json.dumps(summary, indent=1, ensure_ascii=False),
            "comment.md": preview_comment(summary, "", title, description),
            "changes.html": page,
        }
        for name, text in files.items():
            (stage.html / name).write_text(text, encoding="utf-8", errors="replace")
        replace_folder(out, stage.html)
    return Preview(changes, findings, True)


def _completed(root: Path, request: Request) -> tuple[str, str, str]:
    event_path = os.environ.get("GITHUB_EVENT_PATH")
    event = json.loads(Path(event_path).read_bytes()) if event_path else {}
    pull: dict[str, Any] = event.get("pull_request") or {}
    if pull.get("number") != request.number:
        subject, _, body = git(root, "log", "-1", "--format=%s%n%b").partition("\n")
        pull = {"title": subject, "body": body, "base": {"ref": "main"}}
    return (
        pull["base"]["ref"] if request.base is None else request.base,
        pull["title"] if request.title is None else request.title,
        (pull["body"] or "") if request.description is None else request.description,
    )


def _fork_point(root: Path, base: str) -> str:
    """Where this branch left ``base``. What came to ``base`` since is not this branch's change."""
    if not (commit := commit_of(root, base) or commit_of(root, f"origin/{base}")):
        branches = git(root, "for-each-ref", "--format=%(refname:short)").splitlines()
        raise InvalidArgument(f"There is no base {base!r}.{suggestion(base, branches)}")
    try:
        return git(root, "merge-base", commit, "HEAD")
    except InvalidArgument:
        raise InvalidArgument(f"HEAD shares no history with {base!r}. Fetch all of it.") from None


def _say(progress: str) -> None:
    print(printable(progress), file=sys.stderr, flush=True)


def _changes(
    head: Version, fork_point: str, results: Sequence[Result], cache: Cache
) -> list[Change]:
    base = cache.base(head.project.root, fork_point)
    with cache.staged("base", base) as stage:
        pages = catalogs.translations(stage)
    if pages is None:  # the base does not build, and this pull request may be the cure
        pages = [Translation(document, [], []) for document in base.pages() + base.examples()]
    return compare(Version(base, pages, stage.folder / _READ_PAGES), head, results, cache)


def _examples(results: Sequence[Result]) -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = {}
    for result in results:
        if result.path.startswith("gallery/"):
            table.setdefault(result.path, {})[result.device] = result.state
    return table
