"""Plain-text tables. They are never cut to the terminal's width, so that they can be searched."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from paddle_ref.core.errors import printable


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]


def as_plain_text(sections: Iterable[str | Table]) -> str:
    """Paragraphs and tables, one below the other. A table without rows is left out."""
    parts = []
    for section in sections:
        if isinstance(section, str):
            parts.append("\n".join(map(printable, section.split("\n"))))
        elif section.rows:
            rows = [[c if type(c) is int else printable(str(c)) for c in r] for r in section.rows]
            parts.append(table(section.header, rows))
    return "\n\n".join(parts)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Columns of integers are aligned to the right, and all others to the left."""
    cells = [list(header), *([f"{c:,}" if type(c) is int else str(c) for c in row] for row in rows)]
    for column in range(len(header)):
        width = max(cell_len(row[column]) for row in cells)
        is_numeric = all(type(row[column]) is int for row in rows)
        for row in cells:
            gap = " " * (width - cell_len(row[column]))
            row[column] = gap + row[column] if is_numeric else row[column] + gap
    return "\n".join("  ".join(row).rstrip() for row in cells)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
