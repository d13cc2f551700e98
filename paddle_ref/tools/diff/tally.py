"""The summary of all calls: one entry for each site in the program, however often it runs."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paddle_ref.tools.diff.sites import Site
from paddle_ref.tools.replay import Kind, Verdict

_order = itertools.count()


class Finding(NamedTuple):
    """One call or write that differed."""

    site: Site
    step: int
    dtype: str
    shapes: list[list[int] | None]
    verdict: Verdict
    is_write: bool
    order: int


def finding(
    site: Site, step: int, dtype: str, inputs: Any, verdict: Verdict, is_write: bool
) -> Finding:
    shapes = [None if each is None else list(each.shape) for each in inputs]
    return Finding(site, step, dtype, shapes, verdict, is_write, next(_order))


@dataclass
class Tally:
    calls: Counter[Kind] = field(default_factory=Counter)
    error: float = 0.0  # the largest in any call
    firsts: dict[Kind, Finding] = field(default_factory=dict)
    why_not_checked: str | None = None

    def count(self, verdict: Verdict) -> None:
        self.calls[verdict.kind] += 1
        self.error = max(self.error, verdict.error)
        if verdict.kind is Kind.NOT_CHECKED:
            self.why_not_checked = verdict.reason


def as_json(found: Finding, tally: Tally) -> dict[str, Any]:
    verdict = found.verdict
    return {
        **found.site._asdict(),
        **{name: plain(value) for name, value in verdict._asdict().items()},
        "step": found.step,
        "dtype": found.dtype,
        "shapes": found.shapes,
        "write": found.is_write,
        "calls": tally.calls[verdict.kind],
    }


def plain(value: Any) -> Any:
    """JSON has no NaN and no infinity, so those become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, Kind) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return list(value) if isinstance(value, tuple) else value
