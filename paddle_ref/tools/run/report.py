"""The listener that counts where each op ran. It keeps totals only, so its memory stays flat."""

import threading
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.errors import printable
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import Event, KernelEvent, PackEvent, StepEvent, TransformEvent
from paddle_ref.inference.executor import current_node
from paddle_ref.io.relay import RelayedListener
from paddle_ref.tools.run.source import calling_line, describe_node
from paddle_ref.tools.tables import counted, table

FORMAT = 1


class Row(NamedTuple):
    op: str
    dtype: str
    place: str
    library: str
    fallback: str | None
    not_known: str | None
    rounding: str | None
    source: str
    model_op: str | None  # for an op of an exported model that fell back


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
        self._lock = threading.Lock()
        # A transform is announced before the op that it served, on the same thread.
        self._pending: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)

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
        ways = ("bytes_to_host", "bytes_to_card")
        with self._lock:
            return {
                "format": FORMAT,
                "device": self.place.name,
                "emulated": BACKENDS[self.place.device].emulated,
                "outcome": outcome,
                "steps": self.steps,
                "copies": {key: self.copies[key] for key in ("count", "bytes", *ways)},
                "transfers": {key: self.transfers[key] for key in ("count", "bytes", *ways)},
                "packs": self.packs,
                "caveats": BACKENDS[self.place.device].caveats(),
                "memory": self._memory(),
                "ops": [
                    as_entry(row) | {key: totals[key] for key in ("calls", *ways)}
                    for row, totals in self.rows.items()
                ],
            }

    def _memory(self) -> list[dict[str, Any]]:
        """The chosen card, and any other of its kind that the script used."""
        cards = [] if self.place == CPU else BACKENDS[self.place.device].cards()
        return [
            {
                "place": Place(self.place.device, logical).name,
                "model": card.model,
                "peak_bytes": card.peak,
                "capacity_bytes": card.capacity,
            }
            for logical, card in enumerate(cards)
            if card.peak or logical == self.place.card
        ]


def _rounding(event: KernelEvent) -> str | None:
    """The back end is asked about the inputs as the kernel got them, after any promotion."""
    if event.key.place == CPU:
        return None
    inputs = [
        tensor and key and np.broadcast_to(np.zeros((), key.dtype.numpy), tensor.shape)
        for tensor, key in zip(event.inputs, event._choice.needed, strict=True)
    ]
    arithmetic = BACKENDS[event.key.place.device].arithmetic(event.op, inputs)
    return arithmetic.name if arithmetic else None


def as_entry(row: Row) -> dict[str, Any]:
    return {key: value for key, value in row._asdict().items() if value or key != "model_op"}


def as_text(report: dict[str, Any]) -> str:
    """One line for each kernel, then the lines of the script that fell back, or that may."""
    emulated = " (emulated)" if report["emulated"] else ""
    ending = "" if report["outcome"] == "finished" else f", until the script {report['outcome']}"
    sections = [f"Where each op ran on {report['device']}{emulated}{ending}:"]
    sections.append(_kernel_table(report["ops"]) if report["ops"] else "No op ran.")
    fallen = [row for row in report["ops"] if row["fallback"]]
    if fallen:
        keys = ("op", "calls", "bytes_to_host", "bytes_to_card", "source", "fallback")
        header = ["fell back", "calls", "bytes to host", "bytes to card", "source", "why"]
        lines = [[row[key] for key in keys] for row in fallen]
        if any("model_op" in row for row in fallen):
            header.append("in the model")
            for line, row in zip(lines, fallen, strict=True):
                line.append(printable(row.get("model_op") or ""))
        sections.append(table(header, lines))
    if doubted := [row for row in report["ops"] if row.get("not_known")]:
        lines = [[row[key] for key in ("op", "calls", "source", "not_known")] for row in doubted]
        sections.append(table(["not known", "calls", "source", "why"], lines))
    rounded: Counter[tuple[str, ...]] = Counter()
    for row in report["ops"]:
        if row.get("rounding"):
            rounded[row["op"], row["dtype"], row["rounding"]] += row["calls"]
    if rounded:
        lines = [[op, dtype, calls, to] for (op, dtype, to), calls in rounded.items()]
        sections.append(table(["was rounded", "dtype", "calls", "to"], lines))

    copies, not_known = report["copies"], sum(row["calls"] for row in doubted)
    totals = [
        f"{counted(sum(row['calls'] for row in report['ops']), 'kernel call')}, "
        f"{counted(sum(row['calls'] for row in fallen), 'fallback')}, "
        + (f"{not_known:,} not known, " if not_known else "")
        + f"{counted(report['packs'], 'pack')}.",
        f"Copied for ops: {copies['bytes_to_host']:,} bytes to the host, "
        f"{copies['bytes_to_card']:,} bytes to the card. "
        f"Moved by the script: {report['transfers']['bytes']:,} bytes.",
    ]
    totals += [
        f"Peak memory on {card['place']}{emulated}, {card['model']}: "
        f"{card['peak_bytes']:,} bytes of {card['capacity_bytes'] >> 20:,} MiB."
        for card in report["memory"]
        if card["capacity_bytes"]  # real Paddle's cpu names none
    ]
    sections += ["\n".join(totals), *report.get("caveats", [])]
    if ending:
        sections.append(
            f"The script {report['outcome']}, so this report is incomplete. "
            "Ops that it did not reach may still fall back."
        )
    return "\n\n".join(sections)


def _kernel_table(rows: list[dict[str, Any]]) -> str:
    header = ["op", "dtype", "place", "library"]
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in header)].append(row)
    lines = []
    for key, group in groups.items():
        others = f" and {len(group) - 1} more" if len(group) > 1 else ""
        lines.append([*key, sum(row["calls"] for row in group), group[0]["source"] + others])
    return table([*header, "calls", "source"], lines)
