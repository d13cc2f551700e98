"""Folds an exercise's solution away, so that a reader can try first."""

from docutils import nodes
from sphinx.application import Sphinx


def _is_titled(section: nodes.Element, title: str) -> bool:
    """A translated title keeps its English source."""
    return isinstance(section[0], nodes.title) and section[0].rawsource == title


def _fold(app: Sphinx, tree: nodes.document, docname: str) -> None:
    if app.builder.format != "html":
        return
    for section in list(tree.findall(nodes.section)):
        if _is_titled(section, "Solution") and _is_titled(section.parent, "Exercise"):
            title, *body = section.children
            section[:] = [
                nodes.raw("", '<details class="solution"><summary>', format="html"),
                nodes.inline("", "", *title.children),
                nodes.raw("", "</summary>", format="html"),
                *body,
                nodes.raw("", "</details>", format="html"),
            ]


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _fold)
