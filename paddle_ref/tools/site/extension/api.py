"""The ``api`` directive, whose content comes from the code."""

import enum
import importlib
import inspect
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class Api(SphinxDirective):
    """The public functions and classes of a module, or the methods of a class.

    Sphinx is told of each, so that search finds it and the examples can link to it.
    """

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        owner: Any = importlib.import_module("paddle_ref")
        for part in self.arguments[0].split(".")[1:]:
            owner = getattr(owner, part)
        entries = []
        for name in sorted(getattr(owner, "__all__", None) or dir(owner), key=str.lower):
            member = None if name.startswith("_") else getattr(owner, name)
            if callable(member) and getattr(member, "__module__", "").startswith("paddle_ref"):
                anchor = f"{self.arguments[0]}.{name}"
                kind = "class" if isinstance(member, type) else "function"
                self.env.domains.python_domain.note_object(anchor, kind, anchor)
                entries.append(f'<dt id="{anchor}">{name}{escape(_signature(member))}</dt>')
                entries.append(f'<dd lang="en">{_summary(member)}</dd>')
        return [nodes.raw("", f'<dl class="api">{"".join(entries)}</dl>', format="html")]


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
    written = "" if (member.__doc__ or "").startswith(f"{member.__name__}(") else member.__doc__
    parts = escape((written or "").partition("\n\n")[0]).split("``")
    return "".join(f"<code>{part}</code>" if i % 2 else part for i, part in enumerate(parts))


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
