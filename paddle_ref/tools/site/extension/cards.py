"""The ``example-cards`` directive: a card for each example in the page's toctree."""

import re
from typing import NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri
from sphinx_gallery.directives import imgsgnode

from paddle_ref.tools.site.extension.labels import rendered


class Card(NamedTuple):
    address: str
    title: str
    question: str
    plot: str | None
    first_check: str  # stands in for a plot, if the example draws none


class CardsNode(nodes.General, nodes.Element):
    """Holds the place until every example has been read, and so translated."""


class ExampleCards(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        return [CardsNode()]


def _card(app: Sphinx, page: str, example: str) -> Card:
    tree = app.env.get_doctree(example)
    opening, check, plot = map(tree.next_node, (nodes.paragraph, nodes.doctest_block, imgsgnode))
    image = plot and f"_images/{plot['uri'].rpartition('/')[2]}"
    return Card(
        address=app.builder.get_relative_uri(page, example),
        title=app.env.titles[example].astext(),
        question=re.split(r"(?<=[？。])|(?<=[?.])\s", opening.astext() if opening else "")[0],
        plot=image and relative_uri(app.builder.get_target_uri(page), image),
        first_check=check.astext() if check else "",
    )


def _fill(app: Sphinx, tree: nodes.document, page: str) -> None:
    for place in list(tree.findall(CardsNode)):
        cards = [_card(app, page, example) for example in app.env.toctree_includes.get(page, [])]
        place.replace_self(rendered(app.config.language, "example-cards.html", cards=cards))


def setup(app: Sphinx) -> None:
    app.add_directive("example-cards", ExampleCards)
    app.connect("doctree-resolved", _fill)
