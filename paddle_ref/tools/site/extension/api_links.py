"""In an example's code, each public name links to its entry in the API reference."""

import ast
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from paddle_ref.tools.site.extension.examples import example_of

# As Pygments writes `a.b.c`.
_PART = r'<span class="n[a-z]?">(\w+)</span>'
_DOT = '<span class="o">.</span>'
_DOTTED = re.compile(rf"(?<!{re.escape(_DOT)}){_PART}(?:{re.escape(_DOT)}{_PART})*")


def _imports(source: str) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with its full name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((each.asname or each.name, each.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((e.asname or e.name, f"{node.module}.{e.name}") for e in node.names)


def _link(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if not (example := example_of(Path(app.srcdir), page)):
        return
    imported, entries = dict(_imports(example.text)), app.env.domains.python_domain.objects

    def linked(found: re.Match[str]) -> str:
        first, *rest = re.findall(_PART, found[0])
        entry = entries.get(".".join([imported.get(first, first), *rest]))
        if not entry:
            return found[0]
        address = f"{app.builder.get_relative_uri(page, entry.docname)}#{entry.node_id}"
        return f'<a class="api-link" href="{escape(address)}">{found[0]}</a>'

    context["body"] = _DOTTED.sub(linked, context["body"])


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _link)
