"""The messages that the pages hold, and the catalogues that translate them into Chinese."""

import io
import re
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog
from babel.messages.pofile import PoFileError, read_po, write_po

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.storing.files import replacing
from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.build import Stage, staged
from paddle_ref.tools.site.document import Document
from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.project import Project
from paddle_ref.tools.site.prose import needs_translation

FOLDER = "docs/locale/zh_CN/LC_MESSAGES"
_HEADER = (
    'msgid ""\nmsgstr ""\n"Language: zh_CN\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'
)


class Paragraph(NamedTuple):
    """A heading, paragraph, table cell or label, in both languages."""

    english: str
    line: int
    chinese: str = ""
    chinese_line: int = 0
    is_fuzzy: bool = False


class Translation(NamedTuple):
    document: Document
    paragraphs: list[Paragraph]
    outdated: list[Paragraph]  # in the catalogue, but no longer on the page
    problem: Finding | None = None  # why the catalogue cannot be read

    @property
    def path(self) -> str:
        return catalog_path(self.document)


def catalog_path(document: Document) -> str:
    return f"{FOLDER}/{document.docname}.po"


def translations(stage: Stage) -> list[Translation] | None:
    """Let Sphinx extract each page's messages, and look them up. None if Sphinx fails."""
    templates = stage.folder / "gettext"
    if not stage.sphinx("gettext", templates, plot_gallery=0).is_complete:
        return None
    found = []
    for document in [*stage.project.pages(), *stage.project.examples()]:
        template = templates / f"{document.docname}.pot"
        messages = [m for m in _read(template) if m.id] if template.exists() else []
        lines = {str(m.id): _line_of(document, str(m.id), m.locations) for m in messages}
        found.append(_look_up(stage.project, document, lines))
    return found


def orphaned(project: Project) -> list[str]:
    """Catalogues whose page is gone."""
    wanted = {catalog_path(document) for document in [*project.pages(), *project.examples()]}
    return [name for name in project.files() if name.endswith(".po") and name not in wanted]


def update(project: Project) -> list[str]:
    """Bring the catalogues up to date, and return what is left to do. No translation is dropped."""
    with staged(project) as stage:
        pages = translations(stage)
    if pages is None:
        raise InvalidArgument("Sphinx cannot read the pages. `paddle-ref docs check` says why.")
    if problems := [page.problem for page in pages if page.problem]:
        raise InvalidArgument(str(problems[0]))
    left = [f"{name}: its page is gone; move or delete it" for name in orphaned(project)]
    for page in pages:
        path, template = project.root / page.path, Catalog()
        for paragraph in page.paragraphs:
            if paragraph.chinese or needs_translation(paragraph.english):
                template.add(paragraph.english)
        catalog = _read(path) if path.exists() else Catalog("zh_CN")
        for key, old in list(catalog.obsolete.items()):
            if old.id in template and old.id not in catalog:  # its paragraph has come back
                catalog[old.id] = catalog.obsolete.pop(key)
        catalog.update(template, keep_user_comments=True)  # a near match stays, marked fuzzy
        _write(path, catalog)
        for message in _read(path):
            if message.id and (message.fuzzy or not message.string):
                task = "revise" if message.string else "translate"
                left.append(f"{page.path}:{message.lineno}: {task}: {message.id}")
    return left


def _look_up(project: Project, document: Document, lines: dict[str, int]) -> Translation:
    path, entries, problem = project.root / catalog_path(document), {}, None
    try:
        entries = {str(m.id): m for m in _read(path) if m.id} if path.exists() else {}
    except PoFileError as error:
        advice = f"The catalogue does not parse: {error}. Check its quotes."
        problem = Finding(catalog_path(document), error.lineno + 1, "translation", advice)

    def paragraph(english: str, line: int) -> Paragraph:
        if (entry := entries.get(english)) is None:
            return Paragraph(english, line)
        return Paragraph(
            english, line, str(entry.string or ""), (entry.lineno or 0) + 1, entry.fuzzy
        )

    outdated = [paragraph(english, 0) for english in entries if english not in lines]
    return Translation(document, [paragraph(*item) for item in lines.items()], outdated, problem)


def _line_of(document: Document, message: str, locations: list[tuple[str, int]]) -> int:
    """Sphinx's own numbers are those of a generated file, for examples, or of a whole table."""
    pattern = r"[\s#]+".join(map(re.escape, message.split()[:8]))
    lines = [
        document.text.count("\n", 0, m.start()) + 1 for m in re.finditer(pattern, document.text)
    ]
    said = (locations[0][1] or 1) if locations and not document.is_example else 1
    return min(lines, key=lambda line: abs(line - said), default=said)


def _read(path: Path) -> Catalog:
    text = read_text(path)
    catalog = read_po(io.StringIO(text), abort_invalid=True)
    # Babel reads past a lost quote without a word, and drops a character in its place.
    whole = re.compile(r'\s*(#.*|(msg\w+(\[\d\])?\s+)?"([^"\\]|\\.)*"\s*)?')
    for number, line in enumerate(text.split("\n")):
        if not whole.fullmatch(line):
            raise PoFileError("a string must stand in double quotes", catalog, line, number)
    return catalog


def _write(path: Path, catalog: Catalog) -> None:
    """Without dates, line numbers or wrapping, so that a diff shows only what was said."""
    for message in catalog:
        message.flags.discard("python-format")
    entries = io.BytesIO()
    write_po(entries, catalog, width=0, no_location=True, omit_header=True)
    with replacing(path) as file:
        file.write((_HEADER + entries.getvalue().decode()).rstrip("\n") + "\n")
