"""What a card's memory is used for, and how much larger the batch could be."""

import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import Card
from paddle_ref.dispatch.events import Event, KernelEvent, StepEvent, current_work
from paddle_ref.eager.autograd import Node
from paddle_ref.eager.parameter import LIVE_PARAMETERS
from paddle_ref.eager.tensor import Tensor
from paddle_ref.optimizer.base import LIVE_OPTIMIZERS

GROWTH = 1.01  # counting takes time, so it is done again only when a figure has grown this much
NOT_WATCHED = dict.fromkeys(["peak_parts", "fixed_bytes", "batch_bytes", "batches_that_fit"])


class Fixed(NamedTuple):
    """The bytes that do not depend on the batch."""

    parameters: int = 0
    gradients: int = 0
    optimizer_state: int = 0


class MemoryWatch:
    """Receives each event, and measures the memory of one card."""

    def __init__(self, place: Place, card: Card) -> None:
        self.place, self.card = place, card
        self.at_peak = self.largest = Fixed()
        self.batch = 0  # the most bytes that were held for the batch
        self._peak = self._fixed = 0  # at the last count
        self._shapes: set[tuple[int, ...]] = set()  # of the parameters
        # Parameters get their gradients only at the end of backward. These are not yet attached.
        self._arriving: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def see(self, event: Event) -> None:
        work, card = current_work.get(), self.card
        outputs = event.outputs if isinstance(event, KernelEvent) else []
        of_weights = [each for each in outputs if each and each.shape in self._shapes]
        if work and type(work[-1]) is Node:
            self._arriving.update(self._blocks(of_weights))
        # Making or updating a weight needs some memory too, but no more for a larger batch.
        is_in_model = bool(work) and not isinstance(work[-1], Tensor)  # a layer, or its gradient
        is_for_batch = bool(outputs) and is_in_model and not of_weights
        has_grown = is_for_batch and card.allocated - self._fixed > self.batch * GROWTH
        is_new_peak = card.peak > self._peak * GROWTH
        if not (has_grown or is_new_peak or isinstance(event, StepEvent)):
            return
        fixed = self._count()
        self.largest = Fixed(*map(max, self.largest, fixed))
        # After a step the gradients may be dropped, so the next op counts again.
        self._fixed = 0 if isinstance(event, StepEvent) else sum(fixed)
        if is_new_peak:
            self.at_peak, self._peak = fixed, card.peak
        if is_for_batch:
            self.batch = max(self.batch, card.allocated - sum(fixed))

    def _count(self) -> Fixed:
        live = (ref() for ref in LIVE_PARAMETERS.valuerefs())
        parameters = [p for p in live if p is not None and hasattr(p, "_vertex")]  # fully made
        optimizers = [each for ref in LIVE_OPTIMIZERS.valuerefs() if (each := ref())]
        self._shapes = {each._dense.shape for each in parameters if each.ndim > 1}
        gradients = [each.grad._dense for each in parameters if each.grad is not None]
        slots = [kept for each in optimizers for kept in list(each._state.values())]
        state = [t._dense for kept in slots for t in list(kept.values()) if isinstance(t, Tensor)]
        parts = [
            self._blocks(each._dense for each in parameters),
            self._blocks(gradients) | dict(self._arriving),
            self._blocks(state),
        ]
        return Fixed(*(sum(block.nbytes for block in part.values()) for part in parts))

    def _blocks(self, tensors: Iterable[DenseTensor]) -> dict[int, Any]:
        """The tensors' memory blocks, by id, since several tensors may share one block."""
        blocks = (tensor.data.block for tensor in tensors if tensor.place == self.place)
        return {id(block): block for block in blocks}

    def report(self) -> dict[str, Any]:
        parts = {**self.at_peak._asdict(), "rest": self.card.peak - sum(self.at_peak)}
        fixed = sum(self.largest)
        return {
            "peak_parts": parts,
            "fixed_bytes": fixed,
            "batch_bytes": self.batch,
            "batches_that_fit": batches_that_fit(self.card.capacity, fixed, self.batch),
        }


def batches_that_fit(capacity: int, fixed: int, batch: int) -> float | None:
    """How many times the batch would fit. We assume that all memory which is not fixed grows in
    proportion to the batch size.
    """
    return round(max(capacity - fixed, 0) / batch, 1) if capacity and batch else None
