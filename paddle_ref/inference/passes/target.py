"""What a pass is told besides the graph, and where it says what it did."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import BACKENDS, titled
from paddle_ref.inference.graph import Node


class Note(NamedTuple):
    """One thing that a pass changed, or left alone for a reason."""

    pass_name: str
    text: str
    breaks_rule: bool = False  # the pattern is there, but outside the pass's compatibility rule


@dataclass
class Target:
    """The place that the graph is being prepared for."""

    place: Place
    ops_filter: frozenset[str] = frozenset()  # ops that must stay out of Lite's engines
    engine_arithmetic: str = "int16"  # how those engines multiply, if they are on an XPU
    has_weights: bool = True  # or only stand-ins, with the right shapes and no content
    notes: list[Note] = field(default_factory=list)
    folded: int = 0  # how many values constant folding has made so far
    running: str = ""  # the pass that is at work

    def lacks(self, op: str, dtype: str) -> str | None:
        """Why this place cannot run ``op`` by itself, or ``None`` if it can."""
        backend = BACKENDS[self.place.device]
        offered = {taken.name: taken for kernel in backend.kernels(op) for taken in kernel.dtypes}
        if dtype in offered and not backend.refusal(op, offered[dtype]):
            return None
        return f"{titled(self.place)} has no {op} kernel for {dtype}"

    def note(self, text: str) -> None:
        self.notes.append(Note(self.running, text))

    def leave(self, nodes: Sequence[Node], reason: str, *, breaks_rule: bool = False) -> None:
        self.notes.append(Note(self.running, f"left {spelt(nodes)} alone: {reason}", breaks_rule))


def spelt(nodes: Sequence[Node]) -> str:
    ops = [node.op for node in nodes]
    return " + ".join(ops if len(ops) <= 8 else [*ops[:7], f"{len(ops) - 7} more"])


def report(notes: Iterable[Note]) -> str:
    """The notes as text, under the name of their pass. Equal ones are counted."""
    lines, heading = [], None
    for note, count in Counter(notes).items():
        if note.pass_name != heading:
            lines.append(heading := note.pass_name)
        lines.append(f"  {note.text}" + (f" ({count} times)" if count > 1 else ""))
    return "\n".join(lines)
