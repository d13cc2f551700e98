"""Directives whose content comes from the code: ``api`` and ``kernel-table``."""

import importlib
import inspect
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.backends.kernel_lists import ALWAYS_AVAILABLE, kernel_list
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.dispatch.registry import OPS, registered_kernels

_CARDS = {"MLU370": "mlu370", "XPU KL1": "xpu-kl1", "XPU KL2": "xpu-kl2", "XPU KL3": "xpu-kl3"}
_FILTER = (
    "for (const row of this.parentNode.nextSibling.querySelectorAll('tbody tr'))"
    " row.hidden = !row.cells[0].textContent.includes(this.value.trim())"
)


class Api(SphinxDirective):
    """The public functions and classes of a module, or the methods of a class."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        owner: Any = importlib.import_module("paddle_ref")
        for part in self.arguments[0].split(".")[1:]:
            owner = getattr(owner, part)
        entries = []
        for name in sorted(getattr(owner, "__all__", None) or dir(owner), key=str.lower):
            member = None if name.startswith("_") else getattr(owner, name)
            if callable(member) and getattr(member, "__module__", "").startswith("paddle_ref"):
                anchor = escape(f"{self.arguments[0]}.{name}")
                entries.append(f'<dt id="{anchor}">{name}{escape(_signature(member))}</dt>')
                entries.append(f'<dd lang="en">{_summary(member)}</dd>')
        return [nodes.raw("", f'<dl class="api">{"".join(entries)}</dl>', format="html")]


def _signature(member: Any) -> str:
    if isinstance(member, type) and issubclass(member, BaseException):
        return ""
    signature = getattr(member, "_options", None) or inspect.signature(member)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return str(inspect.Signature(bare))


def _summary(member: Any) -> str:
    written = "" if (member.__doc__ or "").startswith(f"{member.__name__}(") else member.__doc__
    parts = escape((written or "").partition("\n\n")[0]).split("``")
    return "".join(f"<code>{part}</code>" if i % 2 else part for i, part in enumerate(parts))


class KernelTable(SphinxDirective):
    """For each of our ops, the dtypes in which it runs on each card without a fallback."""

    def run(self) -> list[nodes.Node]:
        rows = []
        for op in sorted(OPS):
            ours = {d for kernel in registered_kernels(op, "cpu") for d in kernel.dtypes}
            on_cpu = [dtype.name for dtype in ALL_DTYPES if dtype in ours]
            lists = [
                on_cpu if op in ALWAYS_AVAILABLE else kernel_list(n).get(op, ())
                for n in _CARDS.values()
            ]
            cells = [on_cpu, *([name for name in on_cpu if name in listed] for listed in lists)]
            texts = "".join(f"<td>{' '.join(names) or '—'}</td>" for names in cells)
            rows.append(f'<tr><th scope="row">{op}</th>{texts}</tr>')
        label = "Op" if self.config.language == "en" else "算子"
        header = "".join(f"<th>{title}</th>" for title in (label, "CPU", *_CARDS))
        html = (
            f'<label>{label} <input type="search" oninput="{_FILTER}"></label>'
            f'<div class="kernel-table" tabindex="0"><table class="table"><thead><tr>{header}</tr>'
            f"</thead><tbody>{''.join(rows)}</tbody></table></div>"
        )
        return [nodes.raw("", html, format="html")]


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
    app.add_directive("kernel-table", KernelTable)
