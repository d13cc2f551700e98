"""The ``source`` directive: the real code, included by its import name."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.core.errors import Error
from paddle_ref.tools.site.excerpts import excerpt
from paddle_ref.tools.site.project import PACKAGE


class Source(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        try:
            file, text, _ = excerpt(PACKAGE, self.arguments[0])
        except Error as error:
            raise self.warning(str(error)) from None
        self.env.note_dependency(file)
        path = file.relative_to(PACKAGE.parent).as_posix()
        label = nodes.raw("", f'<div class="code-block-caption">{path}</div>', format="html")
        code = nodes.literal_block(text, text, language="python", is_excerpt=True)
        self.set_source_info(code)
        return [nodes.container("", label, code, classes=["literal-block-wrapper", "excerpt"])]


def setup(app: Sphinx) -> None:
    app.add_directive("source", Source)
