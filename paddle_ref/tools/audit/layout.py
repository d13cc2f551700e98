"""Places the boxes and arrows of a graph in rows, from top to bottom, so that none overlap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

GAP, LINE_WIDTH = 14, 2


@dataclass(eq=False)
class Slot:
    """Room in one row: for a box, or for an arrow that passes by."""

    width: float
    above: list["Slot"] = field(default_factory=list)  # where its arrows come from
    is_box: bool = True
    row: int = 0
    x: float = 0  # of its centre


def arrange(boxes: Sequence[Slot]) -> list[list[Slot]]:
    """Give each box a row and an ``x`` of at least 0. The boxes must be in topological order."""
    _choose_rows(boxes)
    rows = _with_passing_arrows(boxes)
    below = defaultdict(list)
    for row in rows:
        for slot in row:
            for source in slot.above:
                below[source].append(slot)
    for row in rows:
        _spread(row, {slot: _wish(slot, below) for slot in row})
    left = min((slot.x - slot.width / 2 for row in rows for slot in row), default=0)
    for row in rows:
        for slot in row:
            slot.x -= left
    return rows


def _choose_rows(boxes: Sequence[Slot]) -> None:
    """Put each box as high as possible, then move it down to just above the first box
    that uses it.
    """
    for box in boxes:
        box.row = max((source.row + 1 for source in box.above), default=0)
    first_reader: dict[Slot, int] = {}
    for box in reversed(boxes):
        box.row = first_reader.get(box, box.row + 1) - 1
        for source in box.above:
            first_reader[source] = min(first_reader.get(source, box.row), box.row)


def _with_passing_arrows(boxes: Sequence[Slot]) -> list[list[Slot]]:
    """A long arrow gets a slot in each row that it crosses. Arrows from one box share theirs."""
    rows: list[list[Slot]] = [[] for _ in range(max((box.row + 1 for box in boxes), default=0))]
    trails = {box: [box] for box in boxes}
    for box in boxes:
        rows[box.row].append(box)
        for position, source in enumerate(box.above):
            trail = trails[source]
            while trail[-1].row < box.row - 1:
                trail.append(Slot(LINE_WIDTH, [trail[-1]], is_box=False, row=trail[-1].row + 1))
                rows[trail[-1].row].append(trail[-1])
            box.above[position] = trail[box.row - 1 - source.row]
    return rows


def _wish(slot: Slot, below: dict[Slot, list[Slot]]) -> float:
    """The preferred ``x``: below the box's inputs. A box without inputs goes next to the other
    inputs of the op that uses it.
    """
    if slot.above:
        return fmean(s.x for s in [s for s in slot.above if s.is_box] or slot.above)
    partners = [other for reader in below[slot] for other in reader.above if other.above]
    return _wish(partners[0], below) + 1 if partners else 0


def _spread(row: list[Slot], wishes: dict[Slot, float]) -> None:
    """Push neighbours apart, outwards from the first box, so that the main chain stays straight."""
    row.sort(key=lambda slot: (round(wishes[slot]), not slot.is_box))
    anchor = next((i for i, slot in enumerate(row) if slot.is_box), 0)
    row[anchor].x = wishes[row[anchor]] / 2  # pull towards the middle, so that rows do not drift
    for before, slot in zip(row[anchor:], row[anchor + 1 :], strict=False):
        slot.x = max(wishes[slot], before.x + (before.width + slot.width) / 2 + GAP)
    for after, slot in zip(row[anchor::-1], row[:anchor][::-1], strict=False):
        slot.x = min(wishes[slot], after.x - (after.width + slot.width) / 2 - GAP)
