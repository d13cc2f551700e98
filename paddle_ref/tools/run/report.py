"""The listener that counts where each op ran. It keeps totals only, so its memory stays flat."""

import threading
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import Event, KernelEvent, PackEvent, StepEvent, TransformEvent
from paddle_ref.inference.executor import current_node
from paddle_ref.io.relay import RelayedListener
from paddle_ref.tools.answer import cure, ops_that_fall, verdict
from paddle_ref.tools.run.memory import NOT_WATCHED, MemoryWatch
from paddle_ref.tools.run.script import ENDED_AS_PLANNED
from paddle_ref.tools.run.source import calling_line, describe_node

FORMAT = 1
COUNTS = ("count", "bytes", "bytes_to_host", "bytes_to_card")


class Row(NamedTuple):
    op: str
    dtype: str
    place: str
    library: str | None
    fallback: str | None
    not_known: str | None
    rounding: str | None
    source: str
    model_op: str | None = None  # for an op of an exported model that fell back


class Copy(NamedTuple):
    op: str | None
    way: str
    nbytes: int


class Recorder(RelayedListener):
    def __init__(self, place: Place, folder: Path) -> None:
        self.place, self.folder = place, folder
        self.rows: defaultdict[Row, Counter[str]] = defaultdict(Counter)
        self.copies: Counter[str] = Counter()  # made by dispatch, for an op
        self.transfers: Counter[str] = Counter()  # asked for by the script
        self.packs = self.steps = 0
        self._watches: dict[Place, MemoryWatch] = {}
        self._lock = threading.Lock()
        # A transform is announced before the op that it served, on the same thread.
        self._pending: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)

    def __call__(self, event: Event) -> None:
        """Count one event. Memory is measured only in this process, not in a data
        loader's workers.
        """
        with self._lock:
            place = event.key.place if isinstance(event, KernelEvent) else CPU
            if place not in self._watches and BACKENDS[place.device]._counts_blocks:
                self._watches[place] = MemoryWatch(
                    place, BACKENDS[place.device].cards()[place.card]
                )
            for watch in self._watches.values():
                watch.see(event)
        super().__call__(event)

    def describe(self, event: Event) -> Row | Copy | type[Event] | None:
        if isinstance(event, KernelEvent):
            place, dtype, _, library = event.key
            node = current_node.get() if event.fallback else None
            where = calling_line(self.folder), describe_node(node) if node else None
            fate = event.fallback, event._choice.doubt, _rounding(event)
            return Row(event.op, dtype.name, place.name, library, *fate, *where)
        if isinstance(event, TransformEvent) and event.part == "place":
            way = "bytes_to_host" if event.target.place == CPU else "bytes_to_card"
            return Copy(event.op, way, event.nbytes)
        return type(event) if isinstance(event, PackEvent | StepEvent) else None

    def record(self, note: Row | Copy | type[Event]) -> None:
        with self._lock:
            if isinstance(note, Row):
                self.rows[note].update(self._pending.pop((threading.get_ident(), note.op), {}))
                self.rows[note]["calls"] += 1
            elif isinstance(note, Copy):
                totals = self.copies if note.op else self.transfers
                totals.update({"count": 1, "bytes": note.nbytes, note.way: note.nbytes})
                if note.op:
                    self._pending[threading.get_ident(), note.op][note.way] += note.nbytes
            self.packs += note is PackEvent
            self.steps += note is StepEvent

    def report(self, outcome: str) -> dict[str, Any]:
        with self._lock:
            ops: list[dict[str, Any]] = [
                as_entry(row) | {key: totals[key] for key in ("calls", *COUNTS[2:])}
                for row, totals in self.rows.items()
            ]
            for row in ops:
                row["cure"] = cure(
                    row["op"],
                    row["dtype"],
                    row["fallback"],
                    self.place,
                    is_eager="model_op" not in row,
                )
            return {
                "format": FORMAT,
                "engine": "paddle_ref",
                "device": self.place.name,
                "emulated": BACKENDS[self.place.device].emulated,
                "verdict": verdict_of(ops, self.place.name, outcome),
                "outcome": outcome,
                "steps": self.steps,
                "copies": {key: self.copies[key] for key in COUNTS},
                "transfers": {key: self.transfers[key] for key in COUNTS},
                "packs": self.packs,
                "caveats": BACKENDS[self.place.device].caveats(),
                "memory": self.memory(),
                "ops": ops,
            }

    def memory(self) -> list[dict[str, Any]]:
        """The memory of the chosen card, and of each other card of its kind that the
        script used.
        """
        cards = [] if self.place == CPU else BACKENDS[self.place.device].cards()
        used = {
            Place(self.place.device, i): c
            for i, c in enumerate(cards)
            if c.peak or i == self.place.card
        }
        return [
            {
                "place": place.name,
                "model": card.model,
                "peak_bytes": card.peak,
                "capacity_bytes": card.capacity,
                **(self._watches[place].report() if place in self._watches else NOT_WATCHED),
            }
            for place, card in used.items()
        ]


def _rounding(event: KernelEvent) -> str | None:
    """Ask the back end how it rounds this call, with the inputs' dtypes after promotion."""
    if event.key.place == CPU:
        return event._choice.arithmetic.name if event._choice.arithmetic else None
    inputs = [
        tensor and key and np.broadcast_to(np.zeros((), key.dtype.numpy), tensor.shape)
        for tensor, key in zip(event.inputs, event._choice.needed, strict=True)
    ]
    arithmetic = BACKENDS[event.key.place.device].arithmetic(event.op, inputs)
    return arithmetic.name if arithmetic else None


def as_entry(row: Row) -> dict[str, Any]:
    return {key: value for key, value in row._asdict().items() if value or key != "model_op"}


def verdict_of(ops: list[Any], device: str, outcome: str, saw_all: bool = True) -> str:
    """The sentence with which the report opens. An op counts once, however often it is called."""
    fallen, doubted = (
        {row["op"] for row in ops if row.get(key)} for key in ("fallback", "not_known")
    )
    so_far = f"{ops_that_fall(len(fallen))} back to the CPU" if fallen else "no op falls back"
    if outcome not in ENDED_AS_PLANNED:
        return f"Not known, because the script {outcome}; up to there, {so_far}."
    if not saw_all:
        return f"Not known, because a static graph ran unseen; outside it, {so_far}."
    if not ops:
        return "Not known, because no op ran."
    if device.partition(":")[0] == "cpu" or device.startswith("paddle:cpu"):
        return "Runs on the CPU."
    if not fallen and all(row["place"] == "cpu" for row in ops):
        return "Runs, but the script keeps every op on the CPU."
    return verdict(len(fallen), len(doubted))
