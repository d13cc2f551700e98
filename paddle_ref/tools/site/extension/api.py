"""The ``api`` directive, whose content comes from the code."""

import enum
import importlib
import inspect
from collections.abc import Iterator
from html import escape
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class Entry(NamedTuple):
    name: str
    kind: str  # class, function or property
    signature: str
    summary: str  # as HTML


def entries(owners_name: str) -> Iterator[Entry]:
    """The public functions and classes of a module, or the methods and properties of a class."""
    owner: Any = importlib.import_module("paddle_ref")
    for part in owners_name.split(".")[1:]:
        owner = getattr(owner, part)
    for name in sorted(getattr(owner, "__all__", None) or dir(owner), key=str.lower):
        member = None if name.startswith("_") else getattr(owner, name)
        if isinstance(member, property):
            yield Entry(name, "property", "", _summary(member))
        elif callable(member) and getattr(member, "__module__", "").startswith("paddle_ref"):
            kind = "class" if isinstance(member, type) else "function"
            yield Entry(name, kind, _signature(member), _summary(member))


class Api(SphinxDirective):
    """Sphinx is told of each entry, so that search finds it and the examples can link to it."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        parts = []
        for name, kind, signature, summary in entries(self.arguments[0]):
            anchor = f"{self.arguments[0]}.{name}"
            self.env.domains.python_domain.note_object(anchor, kind, anchor)
            parts.append(f'<dt id="{anchor}">{name}{escape(signature)}</dt>')
            parts.append(f'<dd lang="en">{summary}</dd>\n')
        return [nodes.raw("", f'<dl class="api">{"".join(parts)}</dl>', format="html")]


def _signature(member: Any) -> str:
    if isinstance(member, type) and issubclass(member, BaseException):
        return ""
    if isinstance(member, enum.EnumType):
        return f": {', '.join(member.__members__)}"
    signature = getattr(member, "_options", None) or inspect.signature(member)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return str(inspect.Signature(bare))


def _summary(member: Any) -> str:
    """A dataclass without a docstring gets its signature for one, which says nothing."""
    is_made_up = (member.__doc__ or "").startswith(f"{getattr(member, '__name__', '')}(")
    written = "" if is_made_up else member.__doc__
    parts = escape((written or "").partition("\n\n")[0]).split("``")
    return "".join(f"<code>{part}</code>" if i % 2 else part for i, part in enumerate(parts))


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
