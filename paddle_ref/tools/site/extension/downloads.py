"""Each example as a script and as a notebook, made from its page, and so in the page's language.

In the gallery's own files a check is a comment, which Python alone would pass over. Here it is a
call that raises.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from docutils import nodes
from rich.console import Console
from rich.text import Text
from sphinx.application import Sphinx

from paddle_ref.tools.site.extension.comments import Comments
from paddle_ref.tools.site.extension.examples import example_of
from paddle_ref.tools.site.extension.labels import label
from paddle_ref.tools.site.extension.plots import PlotLabels, with_translated_labels

_CHECKER = '''\
import doctest


def check_session(*lines):
    """{summary}"""
    test = doctest.DocTestParser().get_doctest("\\n".join(lines), {{}}, "check", None, 0)
    test.globs = globals()
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner = doctest.DocTestRunner(verbose=False, optionflags=options)
    if runner.run(test, clear_globs=False).failed:
        raise AssertionError("{failed}")
    print("{passed}")'''
_CHECKER_LABELS = {
    "summary": "Run the >>> lines, and stop if one prints something else than stands below it.",
    "failed": "A check failed.",
    "passed": "Checks passed.",
}
_CHINESE_FONTS = [
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
]
_MARKS: dict[type, str] = {
    nodes.literal: "`",
    nodes.emphasis: "*",
    nodes.strong: "**",
    nodes.math: "$",
}


class Cell(NamedTuple):
    kind: str  # markdown or code
    text: str


def cells(page: nodes.document, language: str) -> list[Cell]:
    found = list(_cells(page))
    if language != "en":
        labels = next(page.findall(PlotLabels))
        found = [
            Cell(kind, _in_chinese(text, labels) if kind == "code" else text)
            for kind, text in found
        ]
    words = {name: label(language, english) for name, english in _CHECKER_LABELS.items()}
    first_code = next((i for i, cell in enumerate(found) if cell.kind == "code"), len(found))
    # The prose right before the first code is about that code.
    found.insert(max(first_code - 1, 1), Cell("code", _CHECKER.format(**words)))
    if any("import matplotlib.pyplot as plt" in cell.text for cell in found):
        last_code = max(i for i, cell in enumerate(found) if cell.kind == "code")
        found[last_code] = Cell("code", f"{found[last_code].text}\nplt.show()")
    return found


def _in_chinese(code: str, labels: PlotLabels) -> str:
    """matplotlib's own font has no Chinese, so it is offered those of the usual systems."""
    plotting = "import matplotlib.pyplot as plt"
    fonts = f'\n\nplt.rcParams["font.sans-serif"][:0] = {json.dumps(_CHINESE_FONTS)}'
    fonts += '\nplt.rcParams["axes.unicode_minus"] = False'
    return with_translated_labels(code, labels).replace(plotting, plotting + fonts)


def _cells(node: nodes.Element) -> Iterator[Cell]:
    is_output = "sphx-glr-script-out" in node["classes"]
    if is_output or isinstance(node, nodes.raw | nodes.comment | PlotLabels | Comments):
        return
    if isinstance(node, nodes.title):
        is_first = isinstance(node.parent.parent, nodes.document)
        yield Cell("markdown", f"{'#' if is_first else '##'} {_markdown(node)}")
    elif isinstance(node, nodes.doctest_block | nodes.literal_block):
        yield _block(node)
    elif isinstance(node, nodes.math_block):
        yield Cell("markdown", f"$${node.astext()}$$")
    elif isinstance(node, nodes.paragraph | nodes.caption):
        bullet = "- " if isinstance(node.parent, nodes.list_item) else ""
        yield Cell("markdown", bullet + _markdown(node))
    else:
        for child in node.children:
            yield from _cells(child) if isinstance(child, nodes.Element) else ()


def _block(node: nodes.Element) -> Cell:
    text, has_caption = node.astext(), isinstance(node.parent, nodes.container)
    if text.startswith(">>>") and not has_caption:
        # One string to a line: Jupyter removes a >>> that begins a line, even inside a string.
        lines = "".join(f"    {line!r},\n" for line in text.split("\n"))
        return Cell("code", f"check_session(\n{lines})")
    if node.get("language") == "Python":  # as sphinx-gallery spells it
        return Cell("code", text)
    return Cell("markdown", f"```\n{text}\n```")


def _markdown(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext().replace("\n", " ")
    text, mark = "".join(map(_markdown, node.children)), _MARKS.get(type(node), "")
    if isinstance(node, nodes.reference) and "://" in node.get("refuri", ""):
        return f"[{text}]({node['refuri']})"
    return f"{mark}{text}{mark}"


def script(cells: Sequence[Cell]) -> str:
    """With the ``# %%`` marks by which editors run a script piece by piece."""
    parts, previous = [], "code"
    for kind, text in cells:
        if kind == "markdown":
            lines = Text(text.lstrip("# ")).wrap(Console(), 96)  # rich knows how wide Chinese is
            parts.append("\n# %%\n" if previous == "code" else "#\n")
            parts += [f"# {line.plain}".rstrip() + "\n" for line in lines]
        else:
            parts.append(f"\n{text}\n")
        previous = kind
    return "".join(parts).lstrip()


def notebook(cells: Sequence[Cell]) -> str:
    not_yet_run: dict[str, Any] = {"execution_count": None, "outputs": []}
    content = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [
            {"cell_type": kind, "metadata": {}, "source": text}
            | (not_yet_run if kind == "code" else {})
            for kind, text in cells
        ],
    }
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def _write(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if not example_of(Path(app.srcdir), page):
        return
    # The tree that is being written has lost its doctest flags.
    found = cells(app.env.get_doctree(page), app.config.language)
    for suffix, text in {"py": script(found), "ipynb": notebook(found)}.items():
        path = Path(app.outdir, f"{page}.{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _write)
