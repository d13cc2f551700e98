"""Packed weights, kept on the weight's storage until it is written or freed."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from paddle_ref.dispatch.events import LISTENERS, PackEvent, announce
from paddle_ref.dispatch.selection import Choice, Inputs


def cached_pack(
    choice: Choice, inputs: Inputs, weight: np.ndarray, packer: Callable[[np.ndarray], Any]
) -> Any:
    """``packer(weight)``, cached on the weight's storage until the next write to that storage."""
    packs = next(tensor.storage.packs for tensor in inputs if tensor and tensor.data is weight)
    key = (packer, id(weight))  # views share a storage, so the key says which one was packed
    if key not in packs:
        start = perf_counter()
        packs[key] = packer(weight), weight  # keep the weight alive, so its id is not reused
        if LISTENERS:
            library = choice.key.library
            announce(PackEvent(choice.op.name, library, weight.shape, start, perf_counter()))
    return packs[key][0]
