"""Directives that show the cards' kernel lists: ``kernel-table`` and ``kernel-sources``."""

import json
import pydoc
from types import ModuleType
from typing import NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.backends.kernel_lists import ALWAYS_AVAILABLE, legacy_names
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.errors import paddles_names
from paddle_ref.dispatch.registry import OPS, registered_kernels
from paddle_ref.importing.stand_ins import Placeholder
from paddle_ref.profiles import SHIPPED
from paddle_ref.profiles.format import read_profile
from paddle_ref.tools.cards import every_card
from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.extension.labels import rendered
from paddle_ref.tools.site.project import PACKAGE

CARDS = {
    "MLU370": "mlu",
    "XPU KL1": "xpu@KUNLUN1",
    "XPU KL2": "xpu@KUNLUN2",
    "XPU KL3": "xpu@KUNLUN3",
    "Ascend 910B": "npu",
}
OWNERS_OF_OPS = {
    f"paddle{inner}"
    for inner in (
        "",
        ".Tensor",
        ".nn",
        ".nn.functional",
        ".optimizer",
        ".linalg",
        ".vision.ops",
        ".text",
    )
}


class Row(NamedTuple):
    op: str
    legacy_names: list[str]
    on_cards: list[list[str] | None]  # None for any dtype
    on_our_cpu: list[str]
    not_known: list[bool]  # for each card


def rows() -> list[Row]:
    """Every op that a card or paddle_ref has."""
    lists = [every_card()[name].kernels for name in CARDS.values()]
    found = []
    for op in sorted({*OPS, *(op for listed in lists for op in listed.dtypes)}):
        on_cards = [
            None if op in ALWAYS_AVAILABLE else _ordered(each.dtypes.get(op, set()))
            for each in lists
        ]
        kernels = registered_kernels(op, "cpu") if op in OPS else []
        ours = {dtype.name for kernel in kernels for dtype in kernel.dtypes}
        not_known = [op in each.newer for each in lists]
        found.append(Row(op, legacy_names().get(op, []), on_cards, _ordered(ours), not_known))
    return found


def api_names() -> dict[str, str | None]:
    """Each name of Paddle's API, with the kernels of a typical call. None if we do not offer it."""
    kernels = json.loads(read_text(PACKAGE / "tools" / "site" / "api_kernels.json"))
    found = {}
    for owner, names in paddles_names().items():
        if owner.partition(".")[0] == "paddle":
            ours = pydoc.locate(owner.replace("paddle", "paddle_ref", 1))
            is_op = owner in OWNERS_OF_OPS
            for name in sorted(name for name in names if not name.startswith("_")):
                # An in-place op launches the kernels of the ordinary one.
                known = kernels.get(name) or kernels.get(name.removesuffix("_"), "")
                found[f"{owner}.{name}"] = known * is_op if _offers(ours, name) else None
    return found


def _offers(owner: object, name: str) -> bool:
    """A stand-in can be imported, but raises an error when it is used."""
    if owner is None or not hasattr(owner, name):
        return False
    member = getattr(owner, name)
    is_empty_module = isinstance(member, ModuleType) and not hasattr(member, "__file__")
    return not (isinstance(member, Placeholder) or is_empty_module)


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
        values = {"rows": table, "cards": CARDS, "dtypes": _ordered(dtypes), "api": api_names()}
        return [rendered(self.config.language, "kernel-table.html", **values)]


class KernelSources(SphinxDirective):
    """The comment at the top of the lists, which names their source and date."""

    def run(self) -> list[nodes.Node]:
        lines = read_text(PACKAGE / "backends" / "kernels.tsv").splitlines()
        text = "\n".join(line[2:] for line in lines if line.startswith("#"))
        text += f"\nnpu: {read_profile(SHIPPED).source}"
        return [nodes.literal_block(text, text, language="text", classes=["kernel-sources"])]


def setup(app: Sphinx) -> None:
    app.add_directive("kernel-table", KernelTable)
    app.add_directive("kernel-sources", KernelSources)
