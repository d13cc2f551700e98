"""The comments in a page's blocks of code, in the page's language.

Each comment becomes a hidden paragraph, which gettext translates like any other. The excerpts from
the package are its real source, so they stay as they are.
"""

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform

from paddle_ref.tools.site.prose import needs_translation

_COMMENT = re.compile(r"(?:^|(?<=\s))# (?!doctest:|noqa|type:|devices:|needs:)(.+)$", re.MULTILINE)


class Comments(nodes.General, nodes.Element):
    pass


def code_blocks(tree: nodes.document) -> list[nodes.TextElement]:
    found = tree.findall(nodes.TextElement)
    return [node for node in found if isinstance(node, nodes.literal_block | nodes.doctest_block)]


def _own_blocks(tree: nodes.document) -> Iterator[nodes.TextElement]:
    for node in code_blocks(tree):
        if not node.get("is_excerpt") and node.get("language") not in ("none", "text"):
            yield node


class AddComments(SphinxTransform):
    default_priority = 19  # right before Sphinx translates

    def apply(self, **kwargs: Any) -> None:
        found = (
            text for node in _own_blocks(self.document) for text in _COMMENT.findall(node.astext())
        )
        texts = list(dict.fromkeys(filter(needs_translation, found)))
        comments = Comments("", *(nodes.paragraph(text, text) for text in texts), english=texts)
        for paragraph in comments.children:
            paragraph.source, paragraph.line = self.document["source"], 1
        self.document += comments


class TranslateComments(SphinxTransform):
    default_priority = 22

    def apply(self, **kwargs: Any) -> None:
        for comments in self.document.findall(Comments) if self.config.language != "en" else ():
            words = {
                e: p.astext() for e, p in zip(comments["english"], comments.children, strict=True)
            }
            for node in _own_blocks(self.document):
                text = _translated(node.astext(), words)
                node.rawsource, node[:] = text, [nodes.Text(text)]


def _translated(code: str, words: dict[str, str]) -> str:
    return _COMMENT.sub(lambda found: f"# {words.get(found[1], found[1])}", code)


def _skip(writer: Any, node: Comments) -> None:
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_node(Comments, html=(_skip, None))
    app.add_transform(AddComments)
    app.add_transform(TranslateComments)
