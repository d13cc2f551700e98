"""``paddle-ref devices``: the cards and libraries that this process can use."""

import os

from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import Card
from paddle_ref.dispatch.devices import BACKENDS, FAMILIES, parse_place, plain_backends
from paddle_ref.dispatch.registry import LIBRARIES
from paddle_ref.tools.tables import table


def describe() -> str:
    backends = plain_backends()
    default = os.environ.get("PADDLE_REF_DEVICE", "")
    if default.strip().lower().partition(":")[0] in FAMILIES:  # slow to open, so only on request
        name = parse_place(default).device
        backends[name] = BACKENDS[name]
    rows: list[list[object]] = [["cpu", "real", "host", "-", "-"]]
    for name, backend in backends.items():
        if name == "cpu":
            continue
        kind = "emulated" if backend.emulated else "real"
        rows += [
            [Place(name, logical).name, kind, card.model, card.physical_id, _memory(card)]
            for logical, card in enumerate(backend.cards())
        ] or [[name, kind, "no card is visible", "-", "-"]]
    libraries = [[name, why_not() or "available"] for name, why_not in LIBRARIES.items()]
    return "\n\n".join(
        [
            table(["device", "kind", "model", "physical id", "memory"], rows),
            table(["library", "state"], libraries),
        ]
    )


def _memory(card: Card) -> str:
    return f"{card.capacity >> 20} MiB" if card.capacity else "unknown"
