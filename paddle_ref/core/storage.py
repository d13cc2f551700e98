"""What a tensor shares with its views."""

from typing import Any

from paddle_ref.core.place import Place


class Storage:
    """One allocation: its place, its write counts, and the packed weights cached from it."""

    __slots__ = ("in_place_ops", "packs", "place", "version")

    def __init__(self, place: Place) -> None:
        self.place = place
        self.version = 0  # counts all writes
        self.in_place_ops = 0  # counts only in-place ops, which backward checks for
        self.packs: dict[Any, Any] = {}

    def mark_written(self) -> None:
        """Record a write, and drop the packed weights that were made from the old contents."""
        self.version += 1
        self.packs = {}
