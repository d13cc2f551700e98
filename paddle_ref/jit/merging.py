"""Laying several traces of one model over each other. What differs depends on the input's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from paddle_ref.jit.stack import Untraceable, users_line
from paddle_ref.jit.trace import Step, Trace

CONTROL_FLOW = (
    "which ops run here depends on the size of an input, or differs from call to call, but a file "
    "holds one list of ops. Give the size in input_spec, or do without the if or the loop."
)


@dataclass(frozen=True)
class Varying:
    """A number that differs between the traces."""

    values: tuple[Any, ...]


class Unlike(Exception):
    """More than numbers differs."""


def merged(items: Sequence[Any]) -> Any:
    """One item from each trace, as one of the same structure with ``Varying`` where they differ."""
    first = items[0]
    if all(isinstance(item, int | float) for item in items):
        plain = [int(i) if isinstance(i, int) and not isinstance(i, bool) else i for i in items]
        return plain[0] if len(set(map(repr, plain))) == 1 else Varying(tuple(plain))
    if len({(type(item), len(item) if isinstance(item, tuple) else 0) for item in items}) > 1:
        raise Unlike
    if isinstance(first, tuple):
        return getattr(first, "_make", tuple)(map(merged, zip(*items, strict=True)))
    if isinstance(first, slice):
        return slice(*merged([(item.start, item.stop, item.step) for item in items]))
    if len(set(map(repr, items))) > 1:
        raise Unlike
    return first


def each(function: Callable[..., Any], *numbers: Any) -> Any:
    """``function(*numbers)`` in each trace."""
    count = max((len(n.values) for n in numbers if isinstance(n, Varying)), default=1)
    columns = [n.values if isinstance(n, Varying) else [n] * count for n in numbers]
    return merged([function(*row) for row in zip(*columns, strict=True)])


def require_alike(traces: Sequence[Trace]) -> None:
    """The same ops on the same values, and no decision that another size could change."""
    for trace in traces:
        for comparison, difference in trace.comparisons.items():
            if any(other.comparisons.get(comparison) != difference for other in traces):
                raise Untraceable(comparison[0], CONTROL_FLOW)
    for steps in zip_longest(*(trace.steps for trace in traces)):
        if len(set(map(_outline, steps))) > 1:
            raise Untraceable(next(step.line for step in steps if step), CONTROL_FLOW)
    if len({(len(trace.values), *trace.outputs) for trace in traces}) > 1:
        raise Untraceable(users_line(), CONTROL_FLOW)


def _outline(step: Step | None) -> Any:
    return step and (step.op, step.inputs, step.outputs, step.dtypes)
