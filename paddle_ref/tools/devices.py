"""``paddle-ref devices``: the cards and libraries that this process can use."""

from paddle_ref.dispatch.devices import BACKENDS, load_plugins
from paddle_ref.dispatch.registry import LIBRARIES
from paddle_ref.tools.tables import table


def describe() -> str:
    load_plugins()
    rows: list[list[object]] = [["cpu", "real", "host", "-", "-"]]
    for name, backend in BACKENDS.items():
        if name == "cpu":
            continue
        kind = "emulated" if backend.emulated else "real"
        rows += [
            [f"{name}:{logical}", kind, card.model, card.physical_id, f"{card.capacity >> 20} MiB"]
            for logical, card in enumerate(backend.cards())
        ] or [[name, kind, "no card is visible", "-", "-"]]
    libraries = [[name, why_not() or "available"] for name, why_not in LIBRARIES.items()]
    return "\n\n".join(
        [
            table(["device", "kind", "model", "physical id", "memory"], rows),
            table(["library", "state"], libraries),
        ]
    )
