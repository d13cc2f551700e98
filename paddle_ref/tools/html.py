"""The shell of the one-file HTML reports. They have no scripts, and load nothing."""

import html
import re
from collections.abc import Sequence

_STYLE = """
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem; }
table { border-collapse: collapse; margin: 1rem 0; }
th, td { border-bottom: 1px solid #8886; padding: .25rem .8rem; text-align: left; }
td.number { text-align: right; font-variant-numeric: tabular-nums; }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
# Control characters and lone surrogates, which neither XML nor UTF-8 can hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Markup(str):
    """Text that is HTML already."""


def escaped(text: object) -> str:
    """``text`` as it may stand between tags, or inside an attribute's quotes."""
    if isinstance(text, Markup):
        return text
    return html.escape(_UNPRINTABLE.sub("\ufffd", str(text)))


def html_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if type(value) is int:
            return f'<td class="number">{value:,}</td>'
        return f"<td>{escaped(value)}</td>"

    head = "".join(f"<th>{escaped(name)}</th>" for name in header)
    body = "\n".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f"<table>\n<tr>{head}</tr>\n{body}\n</table>"


def page(title: str, body: str, style: str = "") -> str:
    """``title`` is text, and becomes the heading too. ``body`` is HTML."""
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title>\n<style>{_STYLE}{style}</style>\n"
        f"<h1>{escaped(title)}</h1>\n{body}\n</html>\n"
    )
