"""An emulated card's memory. Its use is counted and limited, and the host cannot read it."""

import os
import sys
import threading
from typing import Any, NoReturn

import numpy as np

from paddle_ref.plugin import Card, OutOfMemory

# Re-entrant, because the garbage collector may free a block in the middle of an allocation.
_counters = threading.RLock()
if sys.platform != "win32":  # a forked child would deadlock if another thread held the lock
    os.register_at_fork(
        before=_counters.acquire,
        after_in_parent=_counters.release,
        after_in_child=_counters.release,
    )


def require_room(card: Card, nbytes: int) -> None:
    if card.capacity and card.allocated + nbytes > card.capacity:
        raise OutOfMemory(
            f"Out of memory on the emulated {card.model}, card {card.physical_id}: "
            f"{_size(nbytes)} requested, {_size(card.allocated)} of {_size(card.capacity)} "
            "in use. Use a smaller batch, or drop tensors that you no longer need."
        )


class Block:
    """Bytes that stay reserved on a card until the last array that uses them is freed."""

    nbytes = 0

    def __init__(self, card: Card, nbytes: int) -> None:
        self.card = card
        self._lock = _counters  # kept here, as module globals are gone at interpreter exit
        with self._lock:
            require_room(card, nbytes)
            self.nbytes = nbytes
            card.allocated += nbytes
            card.peak = max(card.peak, card.allocated)

    def __del__(self) -> None:
        with self._lock:
            self.card.allocated -= self.nbytes


class CardArray:
    """An array on a card. The host may ask for its shape, but not for its values."""

    __slots__ = ("_values", "block", "dtype", "nbytes", "shape")

    def __init__(self, values: np.ndarray, block: Block) -> None:
        self._values = values
        self.block = block
        self.shape, self.dtype, self.nbytes = values.shape, values.dtype, values.nbytes

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError("The host cannot read an emulated card's memory without a copy.")


def _size(nbytes: int) -> str:
    return f"{nbytes / 2**20:,.0f} MiB" if nbytes >= 2**20 else f"{nbytes:,} bytes"
