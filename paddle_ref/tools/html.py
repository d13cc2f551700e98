"""The page template of the one-file HTML reports. They have no scripts, and load nothing."""

import html
import re
from collections.abc import Iterable, Sequence

from paddle_ref.tools.tables import Table

_STYLE = """
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem; overflow-wrap: anywhere; }
table { border-collapse: collapse; margin: 1rem 0; }
th, td { border-bottom: 1px solid #8886; padding: .25rem .8rem; text-align: left; }
td.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
/* On a phone each row becomes a list, so that no column is off the screen. */
@media (max-width: 45rem) {
  body { margin: 1rem; }
  h1 { font-size: 1.4rem; }
  table, tbody, tr { display: block; }
  tr:first-child { display: none; }
  tr { border-top: 1px solid #8886; padding: .4rem 0; }
  td, td.number { display: flex; border: 0; padding: 0; text-align: left; }
  td::before { content: attr(data-title); flex: 0 0 7.5rem; opacity: .7; }
}
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
# Control characters and lone surrogates, which neither XML nor UTF-8 can hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Markup(str):
    """Text that is HTML already."""


def escaped(text: object) -> str:
    """Escape ``text`` for use between tags or inside a quoted attribute."""
    if isinstance(text, Markup):
        return text
    return html.escape(_UNPRINTABLE.sub("\ufffd", str(text)))


def html_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def cell(title: str, value: object) -> str:
        if type(value) is int:
            return f'<td data-title="{escaped(title)}" class="number">{value:,}</td>'
        return f'<td data-title="{escaped(title)}">{escaped(value)}</td>'

    head = "".join(f"<th>{escaped(name)}</th>" for name in header)
    body = "\n".join(f"<tr>{''.join(map(cell, header, row))}</tr>" for row in rows)
    return f"<table>\n<tr>{head}</tr>\n{body}\n</table>"


def as_body(sections: Iterable[str | Table], tag: str = "p") -> str:
    """Each line of text becomes an element. A table without rows is left out."""
    parts = []
    for section in sections:
        if isinstance(section, str):
            parts += [f"<{tag}>{escaped(line)}</{tag}>\n" for line in section.split("\n")]
        elif section.rows:
            parts.append(f"{html_table(*section)}\n")
    return "".join(parts)


def page(title: str, body: str, style: str = "") -> str:
    """``title`` is text, and becomes the heading too. ``body`` is HTML."""
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title>\n<style>{_STYLE}{style}</style>\n"
        f"<h1>{escaped(title)}</h1>\n{body}\n</html>\n"
    )
