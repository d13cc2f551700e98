"""The markup that a parser sees in a paragraph. A translation must have the same as its English."""

import re

from docutils import nodes
from docutils.core import publish_doctree
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt()


def in_markdown(text: str) -> set[str]:
    """The kinds of markup that the parser sees, and the marks that it leaves in the text."""
    tokens = _MARKDOWN.parse(text)
    inline = [child for token in tokens for child in token.children or []]
    plain = "".join(token.content for token in inline if token.type == "text")
    return {token.type for token in tokens + inline} - {"text", "softbreak"} | _stray_marks(plain)


def in_rst(text: str) -> set[str]:
    without_roles = re.sub(r":[\w:]+:`([^`]+)`", r"``\1``", text)
    tree = publish_doctree(without_roles, settings_overrides={"report_level": 5})
    plain = [t for t in tree.findall(nodes.Text) if not isinstance(t.parent, nodes.literal)]
    return {node.tagname for node in tree.findall(nodes.Element)} | _stray_marks("".join(plain))


def _stray_marks(text: str) -> set[str]:
    return set(re.findall(r"[*`]|\][(（]", text))
