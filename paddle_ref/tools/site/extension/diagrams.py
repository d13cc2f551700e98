"""The ``diagram`` directive: an SVG file, inlined, with its labels in the page's language.

Each ``<title>`` and ``<text>`` becomes a paragraph, which gettext translates like any other.
"""

import html
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.tools.files import read_text

LABEL = re.compile(r"(<(?:text|title)\b[^>]*>)([^<]+)")


class DiagramNode(nodes.General, nodes.Element):
    pass


class Diagram(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        name, path = self.env.relfn2path(self.arguments[0])
        self.env.note_dependency(name)
        if not Path(path).is_file():
            raise self.warning(f"There is no diagram {name}.")
        diagram = DiagramNode(svg=read_text(Path(path)))
        for _, label in LABEL.findall(diagram["svg"]):
            text = html.unescape(label)  # between backticks it is code, and is not translated
            paragraph = nodes.paragraph(text, text.strip("`"))
            self.set_source_info(paragraph)
            diagram += paragraph
        return [diagram]


def _visit(writer: Any, diagram: DiagramNode) -> None:
    labels = (html.escape(paragraph.astext()) for paragraph in diagram.children)
    svg = LABEL.sub(lambda found: found[1] + next(labels), diagram["svg"])
    writer.body.append(f'<div class="diagram" tabindex="0">{svg}</div>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_node(DiagramNode, html=(_visit, None))
    app.add_directive("diagram", Diagram)
