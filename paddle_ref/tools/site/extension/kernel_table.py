"""Directives that show the cards' kernel lists: ``kernel-table`` and ``kernel-sources``."""

from typing import NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.backends.kernel_lists import (
    ALWAYS_AVAILABLE,
    kernel_list,
    legacy_names,
    newer_than_list,
)
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.dispatch.registry import OPS, registered_kernels
from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.extension.labels import rendered
from paddle_ref.tools.site.project import PACKAGE

CARDS = {"MLU370": "mlu370", "XPU KL1": "xpu-kl1", "XPU KL2": "xpu-kl2", "XPU KL3": "xpu-kl3"}


class Row(NamedTuple):
    op: str
    legacy_names: list[str]
    on_cards: list[list[str] | None]  # None for any dtype
    on_our_cpu: list[str]
    not_known: list[bool]  # for each card


def rows() -> list[Row]:
    """Every op that a card or paddle_ref has."""
    lists = [kernel_list(name) for name in CARDS.values()]
    found = []
    for op in sorted({*OPS, *(op for listed in lists for op in listed)}):
        on_cards = [
            None if op in ALWAYS_AVAILABLE else _ordered(each.get(op, set())) for each in lists
        ]
        kernels = registered_kernels(op, "cpu") if op in OPS else []
        ours = {dtype.name for kernel in kernels for dtype in kernel.dtypes}
        not_known = [op in newer_than_list(name) for name in CARDS.values()]
        found.append(Row(op, legacy_names().get(op, []), on_cards, _ordered(ours), not_known))
    return found


def _ordered(dtypes: set[str]) -> list[str]:
    """The lists also name dtypes that paddle_ref lacks. Those come last."""
    ours = [dtype.name for dtype in ALL_DTYPES if dtype.name in dtypes]
    return ours + sorted(dtypes - {*ours})


class KernelTable(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        table = rows()
        dtypes = {
            name for row in table for cell in [*row.on_cards, row.on_our_cpu] for name in cell or []
        }
        values = {"rows": table, "cards": CARDS, "dtypes": _ordered(dtypes)}
        return [rendered(self.config.language, "kernel-table.html", **values)]


class KernelSources(SphinxDirective):
    """The comment at the top of the lists, which names their source and date."""

    def run(self) -> list[nodes.Node]:
        lines = read_text(PACKAGE / "backends" / "kernels.tsv").splitlines()
        text = "\n".join(line[2:] for line in lines if line.startswith("#"))
        return [nodes.literal_block(text, text, language="text", classes=["kernel-sources"])]


def setup(app: Sphinx) -> None:
    app.add_directive("kernel-table", KernelTable)
    app.add_directive("kernel-sources", KernelSources)
