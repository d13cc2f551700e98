"""Finds faults that a replay cannot show, because each call alone gives correct values.

One example is a random kernel that returns the same numbers for different seeds.
"""

import zlib

import numpy as np

from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import KernelEvent
from paddle_ref.dispatch.registry import OPS
from paddle_ref.tools.diff.sites import Site
from paddle_ref.tools.replay import Checked
from paddle_ref.tools.replay.randomness import DISTRIBUTIONS, IGNORES_SEED, is_unrepeatable

SHARES_MEMORY = "its result is its input's memory, so a write to one would change the other"


class Habits:
    def __init__(self) -> None:
        self._last_draws: dict[Site, tuple[int, int]] = {}  # the seed, and a checksum of the draw

    def fault(self, site: Site, event: KernelEvent, checked: Checked) -> str | None:
        if _returns_its_input(event):
            return SHARES_MEMORY
        if event.op in DISTRIBUTIONS and self._repeats_its_draw(site, checked):
            return IGNORES_SEED
        return None

    def _repeats_its_draw(self, site: Site, checked: Checked) -> bool:
        drawn, seed = np.asarray(checked.got[-1]), checked.call.attrs["seed"]
        checksum, last = zlib.crc32(drawn.tobytes()), self._last_draws.get(site)
        self._last_draws[site] = seed, checksum
        return bool(last and last[0] != seed and last[1] == checksum and is_unrepeatable(drawn))


def _returns_its_input(event: KernelEvent) -> bool:
    place, result = event.key.place, event.outputs[0]
    backend = BACKENDS[place.device]
    can_tell = backend.kernels("reshape")  # a device without views need not know what is shared
    if OPS[event.op].is_view or not can_tell or not result or result.place != place:
        return False
    inputs = (tensor for tensor in event.inputs if tensor and tensor.place == place)
    return any(backend.shares_memory(result.data, tensor.data) for tensor in inputs)
