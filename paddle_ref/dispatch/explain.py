"""``explain``: shows how each kernel that a call runs was selected."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paddle_ref.dispatch.events import Event, KernelEvent, TransformEvent, listen
from paddle_ref.dispatch.key import KernelKey
from paddle_ref.dispatch.selection import Rejection


@dataclass(frozen=True)
class KernelCall:
    """One kernel call: the key it expected, the keys rejected, and the transforms it needed."""

    op: str
    expected: KernelKey
    actual: tuple[tuple[str, KernelKey], ...]
    rejected: tuple[Rejection, ...]
    chosen: KernelKey
    library_reason: str | None
    fallback: str | None
    not_known: str | None
    transforms: tuple[TransformEvent, ...]
    arithmetic: str | None = None

    def __repr__(self) -> str:
        rows = [("expected", f"{self.expected}")]
        rows += [("actual", f"{key} {name}") for name, key in self.actual]
        rows += [("rejected", f"{key}: {reason}") for key, reason in self.rejected]
        reason = f" by {self.library_reason}" if self.library_reason else ""
        rows += [("chosen", f"{self.chosen}{reason}")]
        rows += [("multiplies", f"in {self.arithmetic} arithmetic")] if self.arithmetic else []
        rows += [("not known", self.not_known)] if self.not_known else []
        rows += [("transform", _describe(event)) for event in self.transforms]
        return "\n".join([self.op, *(f"  {label:<9} {text}" for label, text in rows)])


class Explanation(list[KernelCall]):
    """The kernel calls, in the order in which they finished."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "No kernel ran."


def explain(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Explanation:
    """Call ``function``, and say for each kernel what was expected, tried and transformed."""
    calls = Explanation()
    pending: list[TransformEvent] = []
    thread = threading.get_ident()

    def note(event: Event) -> None:
        if threading.get_ident() != thread:
            return
        if isinstance(event, TransformEvent) and event.op:
            pending.append(event)
        elif isinstance(event, KernelEvent):
            # A transform may run a kernel of its own; the outer op's transforms began before it.
            own = tuple(step for step in pending if step.start >= event.start)
            del pending[len(pending) - len(own) :]
            calls.append(_kernel_call(event, own))

    with listen(note):
        function(*args, **kwargs)
    return calls


def _kernel_call(event: KernelEvent, transforms: tuple[TransformEvent, ...]) -> KernelCall:
    choice = event._choice
    actual = tuple((choice.op.input_name(i), key) for i, key in enumerate(choice.actual) if key)
    return KernelCall(
        op=event.op,
        expected=choice.expected,
        actual=actual,
        rejected=choice.rejected,
        chosen=choice.key,
        library_reason=choice.library_reason,
        fallback=choice.fallback,
        not_known=choice.doubt,
        transforms=transforms,
        arithmetic=choice.arithmetic.name if choice.arithmetic else None,
    )


def _describe(event: TransformEvent) -> str:
    source, target = (getattr(key, event.part).name for key in (event.source, event.target))
    return f"{event.tensor}: {event.part} {source} -> {target}, {event.nbytes} bytes"
