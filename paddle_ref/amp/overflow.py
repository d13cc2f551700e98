"""Finding the op that first overflowed, by listening from the forward pass to the update."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import LISTENERS, Event, KernelEvent


class Watch:
    """A listener that checks the results of every kernel, until it finds the one that
    overflowed.
    """

    def __init__(self) -> None:
        self.cause: str | None = None  # the first op to produce inf or NaN from finite inputs
        self.witness: str | None = None  # the first op to pass one on
        self._depth, self._until_update = 0, False

    def __call__(self, event: Event) -> None:
        if self.cause or not isinstance(event, KernelEvent) or not event.inputs:
            return
        if not _all_finite(event.outputs):
            self.witness = self.witness or event.op
            self.cause = event.op if _all_finite(event.inputs) else None

    @contextmanager
    def during_forward(self) -> Iterator[None]:
        if self not in LISTENERS:  # a new step begins
            self.cause = self.witness = None
        self._depth += 1
        self._update_listeners()
        try:
            yield
        finally:
            self._depth -= 1
            self._update_listeners()

    def start_backward(self) -> None:
        self._until_update = True
        self._update_listeners()

    def stop(self) -> str | None:
        """The op to blame, if there is one."""
        blamed = self.cause or self.witness
        self.cause, self.witness, self._until_update = None, None, False
        self._update_listeners()
        return blamed

    def _update_listeners(self) -> None:
        others = [listener for listener in LISTENERS if listener is not self]
        LISTENERS[:] = [*others, self] if self._depth or self._until_update else others


def _all_finite(tensors: Sequence[DenseTensor | None]) -> bool:
    floats = [tensor for tensor in tensors if tensor and tensor.dtype.kind == "float"]
    return all(np.isfinite(BACKENDS[t.place.device].download(t.data)).all() for t in floats)


WATCH = Watch()
