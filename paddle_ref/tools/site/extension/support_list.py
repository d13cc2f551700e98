"""Directives that show what the model suites did: ``support-list`` and ``zoo-shares``."""

import json
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.extension.labels import rendered


class Results(SphinxDirective):
    """A file of results, in the template that has the directive's name."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        relative, path = self.env.relfn2path(self.arguments[0])
        self.env.note_dependency(relative)
        rows = json.loads(read_text(Path(path)))
        return [rendered(self.config.language, f"{self.name}.html", rows=rows)]


def setup(app: Sphinx) -> None:
    app.add_directive("support-list", Results)
    app.add_directive("zoo-shares", Results)
