"""Which pages differ between two versions of the project, and in what."""

import difflib
import html
import itertools
import pickle
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from docutils import nodes

from paddle_ref.core.errors import Error
from paddle_ref.tools.files import normalized
from paddle_ref.tools.site.catalogs import Translation
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.excerpts import excerpt
from paddle_ref.tools.site.execute import Result, execute
from paddle_ref.tools.site.preview.cache import Cache, digest_of_code
from paddle_ref.tools.site.project import Project

Pair = tuple[str, str]  # English and Chinese
_TIMING = re.compile(
    r"[\d.,]+ *(?:[nµum]?s|sec\w*|milliseconds?|[GM]FLOP\S*|times faster|[x×])(?!\w)"
    r"|\d\d:\d\d:\d\d|0x[0-9a-f]+"
)
# The directives whose content is made from the code, or from a file of results.
_GENERATED = {"api", "kernel-table", "kernel-sources", "support-list", "zoo-shares"}


class Version(NamedTuple):
    project: Project
    pages: Sequence[Translation]
    doctrees: Path  # as Sphinx has read them


class Included(NamedTuple):
    text: str
    file: str = ""  # of an excerpt, which also has a first line
    line: int = 1


class Change(NamedTuple):
    docname: str
    state: str  # added, changed or removed
    reasons: list[str]  # some of: text, translation, source, output
    title: Pair
    paragraphs: list[tuple[Pair | None, Pair | None]]  # before and after
    diff: str  # of the code, the included source and the output


def compare(base: Version, head: Version, results: Sequence[Result], cache: Cache) -> list[Change]:
    """``results`` are those of executing ``head``."""
    before, after = ({p.document.docname: p for p in version.pages} for version in (base, head))
    code_differs = digest_of_code(base.project) != digest_of_code(head.project)
    both = [page.document for name, page in after.items() if name in before]
    outputs = _changed_outputs(
        base.project, head.project, both if code_differs else [], results, cache
    )
    changes = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        paragraphs = list(_changed_paragraphs(_pairs(old), _pairs(new)))
        title = next(iter(_pairs(new or old)), (name, name))
        if not old or not new:
            changes.append(Change(name, "added" if new else "removed", [], title, paragraphs, ""))
            continue
        included = _named_diffs(_included(base, old.document), _included(head, new.document))
        differs = {
            "text": old.document.text != new.document.text,
            "translation": [zh for _, zh in _pairs(old)] != [zh for _, zh in _pairs(new)],
            "source": included,
            "output": outputs.get(new.document.path, ""),
        }
        if reasons := [reason for reason, found in differs.items() if found]:
            code = _diff(*("".join(b.text for b in page.document.blocks) for page in (old, new)))
            code = code and f"{new.document.path}\n{code}"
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


def _included(version: Version, document: Document) -> dict[str, Included]:
    """What a page shows besides its own text, by name: source, generated tables and diagrams."""
    project, parts, folder = version.project, {}, posixpath.dirname(document.path) or "."
    for directive, argument in document.includes:
        if directive == "source":
            parts[argument] = _source(project, argument)
        elif directive == "example-cards":
            parts["the cards of the examples"] = Included(_cards(version.pages))
        elif directive in ("literalinclude", "include"):
            # To Sphinx, a path that begins with a slash starts at the project's root.
            file = project.root / posixpath.join(folder, argument).removeprefix("/")
            if file.is_file():
                parts[argument] = Included(normalized(file).decode(errors="replace"))
    if _GENERATED & {directive for directive, _ in document.includes}:
        parts["the generated entries"] = Included(_generated(version.doctrees, document))
    for name in project.files():
        if not name.endswith((".md", ".py")) and posixpath.relpath(name, folder) in document.text:
            content = normalized(project.root / name)
            parts[name] = Included(
                content.decode() if name.endswith(".svg") else str(hash(content))
            )
    return parts


def _source(project: Project, name: str) -> Included:
    try:
        file, text, line = excerpt(project.package, name)
    except (Error, SyntaxError):
        return Included("(missing)")
    return Included(text, file.relative_to(project.package.parent).as_posix(), line)


def _cards(pages: Sequence[Translation]) -> str:
    """A card has an example's title, and the first sentence after it."""
    openings = [
        text
        for page in pages
        if page.document.is_example
        for pair in _pairs(page)[:2]
        for text in pair
    ]
    return "\n".join(re.split(r"(?<=[？。])|(?<=[?.])\s", text)[0] for text in openings)


def _generated(doctrees: Path, document: Document) -> str:
    """The text of the HTML that directives made, with a line for each entry or row."""
    try:
        tree = pickle.loads(
            (doctrees / f"{document.docname}.doctree").read_bytes()
        )  # our own build wrote it
    except (OSError, ImportError, AttributeError):  # that version does not build, or is too unlike
        return ""
    markup = "".join(raw.astext() for raw in tree.findall(nodes.raw))
    rows = re.split("</(?:dd|tr)>", re.sub(r"(?s)<script.*?</script>", "", markup))
    return "\n".join(html.unescape(" ".join(re.sub("<[^>]*>", " ", row).split())) for row in rows)


def _named_diffs(old: dict[str, Included], new: dict[str, Included]) -> str:
    """Each diff is headed by what it is of. For source, that is the file, line and function."""
    diffs = []
    for name in old | new:
        before, after = old.get(name, Included("")), new.get(name, Included(""))
        if diff := _diff(before.text, after.text, old_line=before.line, new_line=after.line):
            pairs = itertools.zip_longest(before.text.split("\n"), after.text.split("\n"))
            line = after.line + next((i for i, (a, b) in enumerate(pairs) if a != b), 0)
            diffs.append(
                f"{after.file}:{line}, in {name}\n{diff}" if after.file else f"{name}\n{diff}"
            )
    return "".join(diffs)


def _changed_outputs(
    base: Project,
    head: Project,
    documents: Sequence[Document],
    results: Sequence[Result],
    cache: Cache,
) -> dict[str, str]:
    """For each page that prints something else now, the lines that differ."""

    def run_again(project: Project, paths: set[str]) -> dict[str, list[str]]:
        return _lines(list(execute(project, [project.read(path) for path in sorted(paths)])))

    of_base = [base.read(document.path) for document in documents]
    old, new = _lines(list(cache.results("base", base, of_base))), _lines(results)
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


def _diff(old: str, new: str, *, old_line: int = 1, new_line: int = 1) -> str:
    """The two texts begin at these lines of their files."""

    def shifted(found: re.Match[str]) -> str:
        return f"@@ -{int(found[1]) + old_line - 1}{found[2]} +{int(found[3]) + new_line - 1}"

    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))
    return "".join(re.sub(r"^@@ -(\d+)(\S*) \+(\d+)", shifted, line) + "\n" for line in lines[2:])
