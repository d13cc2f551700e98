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
    """``packer(weight)``, computed once for each version of the input that holds ``weight``."""
    storage = next(tensor.storage for tensor in inputs if tensor and tensor.data is weight)
    # Views share a storage, so the key also says which part of it was packed.
    key = (storage.version, packer, weight.ctypes.data, weight.shape, weight.strides)
    packs = storage.packs
    if key not in packs:
        start = perf_counter()
        packs[key] = packer(weight)
        if LISTENERS:
            library = choice.key.library
            announce(PackEvent(choice.op.name, library, weight.shape, start, perf_counter()))
    return packs[key]
