"""The things that ``conform`` checks, and their results."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout

NOT_REACHED = "the check stopped before it"


class Subject(NamedTuple):
    """One kernel of the device in one dtype, or one of its ways to move memory."""

    op: str
    dtype: DType
    library: str = "plain"
    layout: Layout = Layout.ANY


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    FELL_BACK = "fell back"
    NOT_CHECKED = "not checked"


class Failure(NamedTuple):
    case: str
    problem: str


@dataclass
class Result:
    """The calls of one subject, counted by outcome."""

    subject: Subject
    passed: int = 0
    failures: list[Failure] = field(default_factory=list)
    unchecked: Counter[str] = field(default_factory=Counter)  # by reason
    known_differences: Counter[str] = field(default_factory=Counter)  # by explanation
    fallback: str | None = None
    hung: bool = False
    largest_error: float = 0.0  # among those that passed

    @property
    def status(self) -> Status:
        if self.fallback:
            return Status.FELL_BACK
        if self.failures:
            return Status.FAILED
        return Status.PASSED if self.passed else Status.NOT_CHECKED

    @property
    def reason(self) -> str | None:
        """Why it did not pass."""
        if self.failures:
            return self.failures[0].problem
        if self.fallback or self.passed:
            return self.fallback
        reasons = self.unchecked + self.known_differences
        return reasons.most_common(1)[0][0] if reasons else "no case reaches it"
