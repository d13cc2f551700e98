"""What the judge says about one call."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """The kinds of verdict, from the least to the most serious."""

    AGREES = "agrees"  # equal, or different only by noise or a harmless loss of precision
    NOT_CHECKED = "not checked"
    KNOWN = "known difference"  # the back end itself lists it
    PRECISION = "precision"  # the arithmetic explains it, but the result is damaged
    WRONG = "wrong"


class Verdict(NamedTuple):
    """``error`` is relative to the size of the result around ``index``, the worst element."""

    kind: Kind
    reason: str = ""
    error: float = 0.0
    output: str | None = None
    index: tuple[int, ...] | None = None  # type: ignore[assignment]
    got: float | None = None
    expected: float | None = None
    elements: int = 0  # how many are off
    size: int = 0  # how many the output has
    arithmetic: str | None = None
    cure: str | None = None

    @property
    def differs(self) -> bool:
        return self.kind not in (Kind.AGREES, Kind.NOT_CHECKED)

    @property
    def gravity(self) -> tuple[int, float]:
        return _RANKS[self.kind], self.error


_RANKS = {kind: rank for rank, kind in enumerate(Kind)}
AGREES = Verdict(Kind.AGREES)
