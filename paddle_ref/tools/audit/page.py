"""An audit as one HTML file: the tables, and for each card the graph, coloured by where ops run."""

from collections.abc import Sequence

from paddle_ref.inference.graph import Node, walk
from paddle_ref.tools.audit import report
from paddle_ref.tools.audit.drawing import BLUE, GREY, RED, YELLOW, Look, as_svg
from paddle_ref.tools.audit.placing import Audit
from paddle_ref.tools.html import Markup, as_body, escaped, page

_LEGEND = {
    BLUE: "on the card",
    YELLOW: "on the card, rounded or not known",
    RED: "falls back to the host",
    GREY: "on the host after a fallback, or anyway, as arithmetic on shapes is",
}
_STYLE = """
.key { border-radius: 4px; color: #16191d; padding: .15rem .5rem; display: inline-block; }
.cards { display: flex; gap: 1.5rem; align-items: flex-start; overflow-x: auto; }
.cards section { flex: none; }
.cards h3 { margin: 0; padding: .4rem 0; }
g[id] { scroll-margin: 40vh; }
g:target rect { stroke: #d1242f; stroke-width: 4; }
"""


def as_html(audits: Sequence[Audit]) -> str:
    parts, numbers = [as_body(report.opening(audits))], {id(a): n for n, a in enumerate(audits)}
    for group in (models := report.by_model(audits)):
        parts.append(as_body([str(group[0].program)] * (len(models) > 1), "h2"))
        parts.append(as_body([report.comparison_table(group)] * (len(group) > 1)))
        parts += [_tables(audit, numbers[id(audit)], len(group) == 1) for audit in group]
    keys = (
        f'<span class="key" style="background:{c}">{text}</span>' for c, text in _LEGEND.items()
    )
    parts += [as_body(report.caveats(audits)), "<h2>The graph, after the predictor's passes</h2>"]
    parts += [f"<p>{' '.join(keys)} Point at an op for its details.</p>", '<div class="cards">']
    for number, audit in enumerate(audits):
        name = f"{audit.program} on " * (len(models) > 1) + report.title(audit)
        drawing = as_svg(audit.graph, _looks(audit, number))
        parts.append(f"<section><h3>{escaped(name)}</h3>\n{drawing}</section>")
    title = f"Audit of {', '.join(str(group[0].program) for group in models)}"
    return page(title, "\n".join([*parts, "</div>"]), _STYLE)


def _tables(audit: Audit, number: int, is_alone: bool) -> str:
    fallbacks = report.fallback_table(audit)
    for position, row in enumerate(fallbacks.rows):
        row[0] = Markup(f'<a href="#at-{number}-{position}">{escaped(row[0])}</a>')
    tables = [fallbacks, *report.other_tables(audit, is_alone)]
    return as_body([report.title(audit)], "h2") + as_body([report.summary(audit), *tables])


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
    for position, (first, *_) in enumerate(report.ranked_fallbacks(audit)):
        looks[first.node] = looks[first.node]._replace(anchor=f"at-{number}-{position}")
    return looks
