"""The report as one HTML file, with the error plotted along the model."""

import math
from collections.abc import Iterator
from typing import Any

from paddle_ref.tools.diff import text
from paddle_ref.tools.diff.sites import Site
from paddle_ref.tools.diff.text import Report
from paddle_ref.tools.html import escaped, html_table, page

WIDTH, HEIGHT, LEFT, TOP = 960, 330, 90, 12
LOWEST, HIGHEST, DECADE = -8, 1, 24  # the powers of ten on the axis, and the height of each
_ZERO = TOP + (HIGHEST - LOWEST + 1) * DECADE
_UNCHECKED = _ZERO + DECADE
_COLOURS = {
    "agrees": "#3b82c4",
    "not checked": "#8a8a8a",
    "known difference": "#9b6bd3",
    "precision": "#e09000",
    "wrong": "#e5383b",
}
_STYLE = """
body { max-width: 70rem; }
svg { width: 100%; min-width: 40rem; font-size: 13px; }
svg text { fill: currentColor; }
svg line { stroke: #8884; }
dl { display: grid; grid-template-columns: max-content auto; gap: .1rem 1rem; }
dt { opacity: .7; }
dd { margin: 0; overflow-wrap: anywhere; }
div { overflow-x: auto; }
"""


def as_html(report: Report) -> str:
    first = text.headline_details(report)
    facts = "".join(f"<dt>{name}</dt><dd>{escaped(value)}</dd>" for name, value in first)
    notes = [*text.sightings(report), *text.scripts(report), *report["caveats"]]
    parts = [
        f"<p>{escaped(text.totals(report))}</p>",
        f"<h2>{escaped(text.headline(report))}</h2><dl>{facts}</dl>",
        *(f"<p>{escaped(note)}</p>" for note in notes),
        "<h2>The error along the model</h2>",
        "<p>Each mark is one op of the program, with its largest relative error in any step. Both "
        "devices had the same inputs, so errors do not add up. Point at a mark for its name.</p>",
        f"<div>{_plot(report['ops'], text.in_headline(report))}</div>",
    ]
    tables = {"The rest, the gravest first": text.ranking, "Not checked": text.unchecked}
    for heading, make in tables.items():
        header, rows = make(report)
        parts += [f"<h2>{heading}</h2><div>{html_table(header, rows)}</div>"] if rows else []
    return page(text.title(report), "\n".join(parts), _STYLE)


def _plot(ops: list[dict[str, Any]], named: dict[str, Any] | None) -> str:
    pitch = (WIDTH - LEFT - 10) / max(len(ops), 1)
    placed = [(LEFT + (position + 0.5) * pitch, op) for position, op in enumerate(ops)]
    grave_last = sorted(placed, key=lambda each: list(_COLOURS).index(each[1]["kind"]))
    shapes = [*_axes(), *_phases(placed, pitch), *(_mark(*each) for each in grave_last)]
    shapes += [_name(*each) for each in placed if named and _is_same_site(each[1], named)]
    label = "The relative error of each op, in the order in which they first ran"
    box = f"0 0 {WIDTH} {HEIGHT}"
    return f'<svg viewBox="{box}" role="img" aria-label="{label}">\n{"".join(shapes)}\n</svg>'


def _is_same_site(a: dict[str, Any], b: dict[str, Any]) -> bool:
    return all(a[key] == b[key] for key in Site._fields)


def _height(error: float) -> float:
    if not error:
        return _ZERO
    return TOP + (HIGHEST - min(max(math.log10(error), LOWEST), HIGHEST)) * DECADE


def _axes() -> Iterator[str]:
    levels = {f"1e{power}": _height(10.0**power) for power in range(LOWEST, 0)}
    levels |= {"1": _height(1), "10 or more": TOP, "equal": _ZERO, "not checked": _UNCHECKED}
    for name, y in levels.items():
        yield f'<line x1="{LEFT}" x2="{WIDTH}" y1="{y:.0f}" y2="{y:.0f}"/>'
        yield f'<text x="{LEFT - 8}" y="{y + 4:.0f}" text-anchor="end">{name}</text>'
    for position, (kind, colour) in enumerate(_COLOURS.items()):
        x = LEFT + 6 + position * 150
        yield f'<circle cx="{x}" cy="{HEIGHT - 9}" r="5" fill="{colour}"/>'
        yield f'<text x="{x + 10}" y="{HEIGHT - 5}">{kind}</text>'


def _phases(placed: list[tuple[float, dict[str, Any]]], pitch: float) -> Iterator[str]:
    """Draw a line where forward, backward or the updates begin, with a label if there is room."""
    phase, free_from = None, 0.0
    for x, op in placed:
        start = x - pitch / 2
        if op["phase"] != phase and free_from <= start < WIDTH - 60:
            phase, free_from = op["phase"], start + 70
            yield f'<line x1="{start:.0f}" x2="{start:.0f}" y1="{TOP}" y2="{_UNCHECKED + 24}"/>'
            yield f'<text x="{start + 4:.0f}" y="{_UNCHECKED + 22}">{phase}</text>'


def _name(x: float, op: dict[str, Any]) -> str:
    anchor, shift = ("start", 10) if x < WIDTH / 2 else ("end", -10)
    where = f'x="{x + shift:.0f}" y="{_height(float(op["error"])) + 4:.0f}" text-anchor="{anchor}"'
    return f"<text {where}>{escaped(op['op'])}, {escaped(op['source'])}</text>"


def _mark(x: float, op: dict[str, Any]) -> str:
    error, is_unchecked = float(op["error"]), op["not_checked"] == op["calls"]
    kind = "agrees" if op["kind"] == "not checked" and not is_unchecked else op["kind"]
    y = _UNCHECKED if is_unchecked else _height(error)
    outcome = op["why_not_checked"] if is_unchecked else f"{kind}, error {error:.2g}"
    label = "\n".join(filter(None, [op["op"], op["layer"], op["source"], outcome]))
    radius = 3.5 if kind in ("agrees", "not checked") else 6
    return (
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{_COLOURS[kind]}">'
        f"<title>{escaped(label)}</title></circle>"
    )
