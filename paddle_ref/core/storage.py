"""What a tensor shares with its views."""

from typing import Any

from paddle_ref.core.place import Place


class Storage:
    """One allocation: where it is, how often it was written, and what was packed from it."""

    __slots__ = ("in_place_ops", "packs", "place", "version")

    def __init__(self, place: Place) -> None:
        self.place = place
        self.version = 0  # counts all writes
        self.in_place_ops = 0  # counts those that backward must not miss
        self.packs: dict[Any, Any] = {}

    def mark_written(self) -> None:
        """Outdate everything that was derived from the old contents."""
        self.version += 1
        self.packs = {}
