"""An example's plots, with their labels in the page's language.

A plot is drawn once, and saved as SVG whose text is still text, so that the reader's browser
brings the font. Its labels are read off the example's source, and each becomes a hidden paragraph,
which gettext translates like any other. Each language then writes them into its copy of the file.
"""

import ast
import html
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx_gallery.directives import imgsgnode
from sphinx_gallery.scrapers import matplotlib_scraper

from paddle_ref.tools.site.extension.diagrams import LABEL
from paddle_ref.tools.site.extension.examples import example_of
from paddle_ref.tools.site.prose import needs_translation

# matplotlib's functions and keywords that take words, such as `suptitle`, `xlabel` and `labels`.
_TAKES_WORDS = re.compile("(title|labels?)$")


class PlotLabels(nodes.General, nodes.Element):
    pass


def scrape(*arguments: Any) -> str:
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        return str(matplotlib_scraper(*arguments, format="svg"))


def labels_in(source: str) -> Iterator[str]:
    return (text for node in _label_arguments(source) for text in _strings(node))


def _label_arguments(source: str) -> Iterator[Any]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.keyword) and _TAKES_WORDS.search(node.arg or ""):
            yield node.value
        elif isinstance(node, ast.Call) and _TAKES_WORDS.search(ast.unparse(node.func)):
            yield from node.args


def _strings(node: ast.expr) -> Iterator[str]:
    """In an f-string, ``{}`` stands for each value."""
    match node:
        case ast.Constant(str(text)):
            yield from filter(None, text.split("\n"))  # each line is a text of its own in SVG
        case ast.JoinedStr(parts):
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in parts)
            yield from _strings(ast.Constant(text))
        case ast.List(items) | ast.Tuple(items):
            yield from (text for item in items for text in _strings(item))


class AddPlotLabels(SphinxTransform):
    default_priority = 19  # right before Sphinx translates

    def apply(self, **kwargs: Any) -> None:
        if example := example_of(Path(self.env.srcdir), self.env.docname):
            texts = [text for text in labels_in(example.text) if needs_translation(text)]
            labels = PlotLabels("", *(nodes.paragraph(text, text) for text in texts), english=texts)
            for paragraph in labels.children:
                paragraph.source, paragraph.line = self.document["source"], 1
            self.document += labels


def _translated(text: str, labels: PlotLabels) -> str:
    translations = {e: p.astext() for e, p in zip(labels["english"], labels.children, strict=True)}
    if text in translations:
        return translations[text]
    for english, translation in translations.items():
        if found := re.fullmatch("(.*)".join(map(re.escape, english.split("{}"))), text):
            for value in found.groups():
                translation = translation.replace("{}", value, 1)
            return translation
    return text


def with_translated_labels(code: str, labels: PlotLabels) -> str:
    """For a download. Only the strings that stand where matplotlib takes words are changed."""
    lines = code.encode().splitlines(keepends=True)  # ast counts columns in bytes
    found = [each for node in _label_arguments(code) for each in getattr(node, "elts", [node])]
    for node in sorted(found, key=lambda each: (each.lineno, each.col_offset), reverse=True):
        is_text = isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
        if is_text and (written := _translated_source(node, labels)) != ast.unparse(node):
            first, last = lines[node.lineno - 1], lines[node.end_lineno - 1]
            joined = first[: node.col_offset] + written.encode() + last[node.end_col_offset :]
            lines[node.lineno - 1 : node.end_lineno] = [joined]
    return b"".join(lines).decode()


def _translated_source(node: Any, labels: PlotLabels) -> str:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    english = "".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in parts)
    text = "\n".join(_translated(line, labels) for line in english.split("\n"))
    if isinstance(node, ast.Constant):
        return repr(text)
    first, *rest = (ast.Constant(piece) for piece in text.split("{}"))
    values = [part for part in parts if not isinstance(part, ast.Constant)]
    return ast.unparse(ast.JoinedStr([first, *itertools.chain(*zip(values, rest, strict=False))]))


def _visit(writer: Any, labels: PlotLabels) -> None:
    """The labels end the page, so its plots have just been copied to the site."""

    def relabelled(found: re.Match[str]) -> str:
        return found[1] + html.escape(_translated(html.unescape(found[2]), labels))

    for plot in writer.document.findall(imgsgnode):
        path = Path(writer.builder.outdir, writer.builder.imagedir, Path(plot["uri"]).name)
        path.write_text(LABEL.sub(relabelled, path.read_text("utf-8")), "utf-8")
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_node(PlotLabels, html=(_visit, None))
    app.add_transform(AddPlotLabels)
