"""Plain-text tables. They are never cut to the terminal's width, so that they can be searched."""

from collections.abc import Sequence

from rich.cells import cell_len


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
