"""Which pages differ between two versions of the project, and in what."""

import difflib
import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paddle_ref.core.errors import Error
from paddle_ref.tools.files import normalized
from paddle_ref.tools.site.catalogs import Translation
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.excerpts import excerpt
from paddle_ref.tools.site.execute import Result, execute
from paddle_ref.tools.site.project import Project

Pair = tuple[str, str]  # English and Chinese
_TIMING = re.compile(
    r"[\d.,]+ *(?:[nµum]?s|sec\w*|milliseconds?|[GM]FLOP\S*|times faster|[x×])(?!\w)"
    r"|\d\d:\d\d:\d\d|0x[0-9a-f]+"
)
# The tables that are generated change with these lines of these files.
_GENERATED_FROM = {
    "kernel-table": ("kernels.tsv", r"^.+$"),
    "api": ("__init__.py", r"^(?:from paddle_ref.* import [^(\n]+|    \w+,)$"),
}


class Version(NamedTuple):
    project: Project
    pages: Sequence[Translation]


class Change(NamedTuple):
    docname: str
    state: str  # added, changed or removed
    reasons: list[str]  # some of: text, translation, source, output
    title: Pair
    paragraphs: list[tuple[Pair | None, Pair | None]]  # before and after
    diff: str  # of the code, the included source and the output


def compare(base: Version, head: Version, results: Sequence[Result]) -> list[Change]:
    """``results`` are those of executing ``head``."""
    before, after = ({p.document.docname: p for p in version.pages} for version in (base, head))
    code_differs = _code_of(base.project) != _code_of(head.project)
    both = [page.document for name, page in after.items() if name in before]
    outputs = _changed_outputs(base.project, head.project, both if code_differs else [], results)
    changes = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        paragraphs = list(_changed_paragraphs(_pairs(old), _pairs(new)))
        title = next(iter(_pairs(new or old)), (name, name))
        if not old or not new:
            changes.append(Change(name, "added" if new else "removed", [], title, paragraphs, ""))
            continue
        included = _diff(
            _included(base.project, old.document), _included(head.project, new.document)
        )
        differs = {
            "text": old.document.text != new.document.text,
            "translation": [zh for _, zh in _pairs(old)] != [zh for _, zh in _pairs(new)],
            "source": included,
            "output": outputs.get(new.document.path, ""),
        }
        if reasons := [reason for reason, found in differs.items() if found]:
            code = _diff(*("".join(b.text for b in page.document.blocks) for page in (old, new)))
            diff = code + included + outputs.get(new.document.path, "")
            changes.append(Change(name, "changed", reasons, title, paragraphs, diff))
    return changes


def _pairs(page: Translation | None) -> list[Pair]:
    return [(p.english, "" if p.is_fuzzy else p.chinese) for p in page.paragraphs] if page else []


def _changed_paragraphs(
    old: list[Pair], new: list[Pair]
) -> Iterator[tuple[Pair | None, Pair | None]]:
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield from itertools.zip_longest(old[a:b], new[c:d])


def _included(project: Project, document: Document) -> str:
    """The source that a page shows, and the files that it names, such as its diagrams."""
    parts, folder = [], posixpath.dirname(document.path) or "."
    for directive, argument in document.includes:
        if directive == "source":
            parts.append(_source(project, argument))
        elif directive in _GENERATED_FROM:
            parts += _matching_lines(project, *_GENERATED_FROM[directive])
        elif directive in ("literalinclude", "include"):
            # To Sphinx, a path that begins with a slash starts at the project's root.
            file = project.root / posixpath.join(folder, argument).removeprefix("/")
            if file.is_file():
                parts.append(normalized(file).decode(errors="replace"))
    for name in project.files():
        if not name.endswith((".md", ".py")) and posixpath.relpath(name, folder) in document.text:
            content = normalized(project.root / name)
            parts.append(content.decode() if name.endswith(".svg") else f"{name} {hash(content)}")
    return "\n".join(parts)


def _source(project: Project, name: str) -> str:
    try:
        return excerpt(project.package, name).text
    except (Error, SyntaxError):
        return f"(missing) {name}"


def _matching_lines(project: Project, files: str, pattern: str) -> list[str]:
    paths = sorted(path for path in project.package.rglob(files) if "tools" not in path.parts[-3:])
    return [line for path in paths for line in re.findall(pattern, normalized(path).decode(), re.M)]


def _code_of(project: Project) -> dict[str, bytes]:
    files = [p for p in project.package.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {path.relative_to(project.package).as_posix(): normalized(path) for path in files}


def _changed_outputs(
    base: Project, head: Project, documents: Sequence[Document], results: Sequence[Result]
) -> dict[str, str]:
    """For each page that prints something else now, the lines that differ."""

    def run_again(project: Project, paths: set[str]) -> dict[str, list[str]]:
        return _lines(list(execute(project, [project.read(path) for path in sorted(paths)])))

    old, new = run_again(base, {document.path for document in documents}), _lines(results)
    suspects = {path for path in old if old[path] != new.get(path, [])}
    # A line that differs between two runs of the same code says nothing about the change.
    old_again, new_again = run_again(base, suspects), run_again(head, suspects)
    changed = {}
    for path in suspects:
        runs = [lines.get(path, []) for lines in (old, old_again, new, new_again)]
        rows = itertools.zip_longest(*runs, fillvalue="")
        steady = [(a, c) for a, b, c, d in rows if a == b and c == d]
        changed[path] = _diff(*("\n".join(row[side] for row in steady) for side in (0, 1)))
    return changed


def _lines(results: Sequence[Result]) -> dict[str, list[str]]:
    lines: dict[str, list[str]] = {}
    for result in results:
        printed = [line for output in result.outputs for line in output.splitlines()]
        kept = [f"{result.device}: {_TIMING.sub('…', line)}" for line in printed]
        lines.setdefault(result.path, []).extend(kept)
    return lines


def _diff(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))
    return "".join(f"{line}\n" for line in lines[2:])
