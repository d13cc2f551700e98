"""An audit as one HTML file: the tables, and for each card the graph, coloured by place."""

from collections.abc import Sequence
from pathlib import Path

from paddle_ref.inference.graph import Node, walk
from paddle_ref.tools.audit import report
from paddle_ref.tools.audit.drawing import BLUE, GREY, RED, YELLOW, Look, as_svg
from paddle_ref.tools.audit.placing import Audit
from paddle_ref.tools.html import Markup, escaped, html_table, page

_LEGEND = {
    BLUE: "on the card",
    YELLOW: "on the card, rounded or not known",
    RED: "falls back to the host",
    GREY: "on the host after a fallback, or anyway, as arithmetic on shapes is",
}
_STYLE = """
.key { border-radius: 4px; color: #16191d; padding: .15rem .5rem; white-space: nowrap; }
.cards { display: flex; gap: 1.5rem; align-items: flex-start; }
.cards section { flex: none; }
.cards h3 { position: sticky; top: 0; margin: 0; padding: .4rem 0; background: Canvas; }
g[id] { scroll-margin: 40vh; }
g:target rect { stroke: #d1242f; stroke-width: 4; }
"""


def as_html(program: Path, audits: Sequence[Audit]) -> str:
    parts = []
    if audits[1:] and (comparison := report.comparison_table(audits)).rows:
        parts.append(html_table(*comparison))
    for number, audit in enumerate(audits):
        parts += [f"<h2>{escaped(report.title(audit))}</h2>", _paragraph(report.summary(audit))]
        fallbacks = report.fallback_table(audit)
        for position, row in enumerate(fallbacks.rows):
            row[0] = Markup(f'<a href="#at-{number}-{position}">{escaped(row[0])}</a>')
        tables = [fallbacks, report.not_known_table(audit)]
        tables += [report.rounding_table(audit)] * (len(audits) == 1)
        parts += [html_table(*table) for table in tables if table.rows]
    keys = (
        f'<span class="key" style="background:{c}">{text}</span>' for c, text in _LEGEND.items()
    )
    parts += [
        *map(_paragraph, report.caveats(audits)),
        "<h2>The graph, after the predictor's passes</h2>",
    ]
    parts += [f"<p>{' '.join(keys)} Point at an op for its details.</p>", '<div class="cards">']
    for number, audit in enumerate(audits):
        drawing = as_svg(audit.graph, _looks(audit, number))
        parts.append(f"<section><h3>{escaped(report.title(audit))}</h3>\n{drawing}</section>")
    return page(f"Audit of {program}", "\n".join([*parts, "</div>"]), _STYLE)


def _paragraph(text: str) -> str:
    return f"<p>{escaped(text)}</p>"


def _looks(audit: Audit, number: int) -> dict[Node, Look]:
    looks = dict.fromkeys(walk(audit.graph.nodes), Look(GREY, "runs no kernel"))
    for op in audit.ops:
        if op.fallback:
            looks[op.node] = Look(RED, f"falls back: {op.fallback}")
        elif op.is_stranded:
            looks[op.node] = Look(GREY, "on the host, where a fallback left its inputs")
        elif op.not_known:
            looks[op.node] = Look(YELLOW, f"not known: {op.not_known}")
        elif op.rounding:
            looks[op.node] = Look(YELLOW, f"on {op.place.name}, rounded to {op.rounding}")
        else:
            looks[op.node] = Look(BLUE if op.place == audit.place else GREY, f"on {op.place.name}")
    for position, (first, *_) in enumerate(report.groups(audit.fallbacks())):
        looks[first.node] = looks[first.node]._replace(anchor=f"at-{number}-{position}")
    return looks
