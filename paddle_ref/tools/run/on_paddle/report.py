"""From the launches in real Paddle's log to the report of ``run``."""

from collections import Counter
from typing import Any

from paddle_ref.backends.emulated import EmulatedBackend
from paddle_ref.bridge import cards
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import BACKENDS, titled
from paddle_ref.tools.answer import cure
from paddle_ref.tools.cards import any_dtype, refusal
from paddle_ref.tools.run.memory import NOT_WATCHED
from paddle_ref.tools.run.on_paddle.log import Launch, Log
from paddle_ref.tools.run.report import COUNTS, FORMAT, Row, as_entry, verdict_of

_UNSEEN = (
    "Its log shows no rounding, memory or copies, so those are not known. It also leaves out "
    "`contiguous`, the sums of gradients, legacy ops, and the processes that the script starts."
)
_ON_THE_CPU = (
    "No card was used: each kernel was looked up in the card's list, even if the script keeps "
    "its tensors on the CPU. On the CPU, Paddle turns mixed precision (AMP) off, so the float16 "
    "kernels of a script with AMP are not seen."
)
_STATIC = (
    "The script ran a static graph or a predictor, whose kernels are not in this report. "
    "Export that model, and give it to `paddle-ref audit`."
)


class Emulated:
    """Paddle runs on the CPU, and the card's list says what would have fallen back."""

    def __init__(self, place: Place) -> None:
        self.place, self.backend = place, BACKENDS[place.device]
        self.is_emulated, self.title, self.kernels = self.backend.emulated, titled(place), None
        self.runs_on, self.caveats = "cpu", [] if place == CPU else [_ON_THE_CPU]
        kind = (
            self.backend.paddles_kind()
            if isinstance(self.backend, EmulatedBackend)
            else place.device
        )
        self.paddles_name = Place(kind, place.card).name
        card = self.backend.cards()[place.card]
        self.model, self.capacity = card.model, card.capacity

    def fate(self, launch: Launch) -> tuple[Place, str | None, str | None]:
        """Where the kernel would run, the reason if it falls back, and the reason if we cannot
        tell.
        """
        if self.place == CPU or launch.is_strided:  # every device has the strided kernels
            return self.place, None, None
        reason = refusal(launch.op, any_dtype(launch.dtype), self.place)
        return (CPU, reason, None) if reason else (self.place, None, self.backend.doubt(launch.op))


class Real:
    """Paddle runs on the card, and logs its own fallbacks."""

    def __init__(self, device: str) -> None:
        kind, card = cards.named_real_device(device)
        found = cards.inventory(kind, card)
        self.place, self.is_emulated, self.kernels = (
            Place(f"paddle:{kind}", card),
            False,
            found["kernels"],
        )
        self.title, self.caveats = self.place.name, list[str]()
        self.runs_on = self.paddles_name = Place(kind, card).name
        self.model, self.capacity = found["cards"][card]

    def fate(self, launch: Launch) -> tuple[Place, str | None, str | None]:
        if not launch.fell_back:
            is_on_host = launch.backend == "CPU" != self.runs_on.upper()
            return CPU if is_on_host else self.place, None, None
        if launch.dtype in self.kernels.get(launch.op, ()):
            return CPU, "real Paddle has the kernel, but a black list or op list rules it out", None
        return CPU, f"real Paddle has no {launch.dtype} kernel for the card", None


def report_of(log: Log, card: Emulated | Real, outcome: str) -> dict[str, Any]:
    calls: Counter[Row] = Counter()
    for launch, count in log.launches.items():
        place, fallback, doubt = card.fate(launch)
        row = Row(launch.op, launch.dtype, place.name, None, fallback, doubt, None, launch.source)
        calls[row] += count
    ops: list[dict[str, Any]] = [
        as_entry(row) | {"calls": count, **dict.fromkeys(COUNTS[2:])}
        for row, count in calls.items()
    ]
    for op in ops:
        op["cure"] = cure(
            op["op"], op["dtype"], op["fallback"], card.place, is_eager=True, own=card.kernels
        )
    version = log.notes.get("paddle")
    engine = f"The script ran on real Paddle{f' {version}' if version else ''}, on {card.runs_on}."
    memory = {
        "place": card.place.name,
        "model": card.model,
        "capacity_bytes": card.capacity or None,
    }
    return {
        "format": FORMAT,
        "engine": "paddle",
        "device": card.place.name,
        "emulated": card.is_emulated,
        "verdict": verdict_of(ops, card.place.name, outcome, not log.ran_static_graph),
        "outcome": outcome,
        "steps": log.steps,
        "copies": dict.fromkeys(COUNTS),
        "transfers": dict.fromkeys(COUNTS),
        "packs": None,
        "caveats": [f"{engine} {_UNSEEN}", *card.caveats, *[_STATIC] * log.ran_static_graph],
        "memory": [] if card.place == CPU else [memory | {"peak_bytes": None} | NOT_WATCHED],
        "ops": ops,
    }
