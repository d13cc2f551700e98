"""The passages that ``static/search.js`` ranks: each section, each row of a table, each API entry.

Sphinx's own search knows only which words a page has. It cannot find a phrase or a pasted message,
nor words in Chinese, which has no spaces.
"""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from paddle_ref.tools.site.extension.comments import Comments
from paddle_ref.tools.site.extension.plots import PlotLabels

_APART = (
    nodes.section,
    nodes.row,
    nodes.raw,
    nodes.comment,
    nodes.title,
    addnodes.toctree,
    Comments,
    PlotLabels,
)
_API_ENTRY = re.compile(r'<dt id="([\w.]+)">.*?<dd[^>]*>(.*?)</dd>', re.DOTALL)


class Passage(NamedTuple):
    address: str
    page: str
    heading: str
    text: str
    keys: list[str]  # the names, or the words of a message, that it explains


def passages(tree: nodes.document, address: str) -> Iterator[Passage]:
    sections = list(tree.findall(nodes.section))
    for section in sections:
        page, heading = sections[0][0].astext(), section[0].astext()
        at = address if section is sections[0] else f"{address}#{section['ids'][0]}"
        yield Passage(at, page, heading, _text(section), [])
        for row in section.findall(nodes.row):
            if _section_of(row) is section and isinstance(row.parent, nodes.tbody):
                # The glossary has a term in each of its first two cells, and nothing else there.
                cells = [row[0], *(cell for cell in row[1:2] if _is_one_name(cell))]
                keys = [each.astext() for cell in cells for each in cell.findall(nodes.literal)]
                yield Passage(at, page, heading, _text(row), keys)
    for raw in tree.findall(nodes.raw):
        for name, summary in _API_ENTRY.findall(raw.astext()):
            text, keys = html.unescape(re.sub("<[^>]*>", "", summary)), [name.rpartition(".")[2]]
            keys += [name, name.replace("paddle_ref", "paddle")]
            yield Passage(f"{address}#{name}", sections[0][0].astext(), name, text, keys)


def _is_one_name(cell: Any) -> bool:
    return [each.astext() for each in cell.findall(nodes.literal)] == [cell.astext()]


def _section_of(node: Any) -> Any:
    return node if isinstance(node, nodes.section) else _section_of(node.parent)


def _text(node: Any) -> str:
    if isinstance(node, nodes.TextElement):
        return " ".join(node.astext().split())
    parts = (_text(child) for child in node.children if not isinstance(child, _APART))
    return " ".join(filter(None, parts))


def _take_over(app: Sphinx) -> None:
    if app.builder.format == "html":
        app.builder.search = False  # type: ignore[attr-defined]


def _write_index(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    found = [
        passage._asdict()
        for name in sorted(app.env.found_docs)
        for passage in passages(app.env.get_doctree(name), app.builder.get_target_uri(name))
    ]
    text = json.dumps(found, ensure_ascii=False, separators=(",", ":"))
    Path(app.outdir, "searchindex.js").write_text(f"const PASSAGES = {text};\n", encoding="utf-8")
    yield "search", {}, "search.html"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _take_over)
    app.connect("html-collect-pages", _write_index)
