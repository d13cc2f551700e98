"""Records which graph value each tensor holds now. An in-place op gives a tensor a new value."""

from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.execute import write_back
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.parameter import Parameter
from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.program import Program, Value

NO_STATE = "but an exported model keeps no state."


class Binding(NamedTuple):
    value: Value
    version: int  # of the storage
    trace: Any


class Bindings:
    """The table from tensors to graph values.

    One table is used for all runs of a model. So it can detect a tensor that one run leaves behind
    for the next.
    """

    def __init__(self, program: Program, lasting: list[Tensor]) -> None:
        self.program = program
        # Python may reuse the id of a freed array, so the key includes the storage. The table does
        # not keep any array alive.
        self._known: dict[tuple[int, Storage], Binding] = {}
        self._first: dict[Storage, tuple[Any, Any]] = {}  # the run and scope that first saw it
        self._written: set[Storage] = set()
        self._constants: list[tuple[DenseTensor, np.ndarray]] = []
        for tensor in lasting:
            self._constant(None, tensor._dense, tensor.name)

    def bind(self, trace: Any, tensor: DenseTensor, value: Value) -> None:
        storage = tensor.storage
        self._known[id(tensor.data), storage] = Binding(value, storage.version, trace)
        self._first.setdefault(storage, (trace, trace and trace.scope))

    def varying(self, tensor: DenseTensor) -> Value | None:
        """The tensor's graph value, or None if the tensor is the same in every call."""
        known = self._known.get((id(tensor.data), tensor.storage))
        return known.value if known and known.value.depends else None

    def read(self, trace: Any, tensor: Tensor | DenseTensor) -> Value:
        dense = tensor._dense if isinstance(tensor, Tensor) else tensor
        known = self._known.get((id(dense.data), dense.storage))
        if known is None and dense.storage not in self._written:
            name = tensor.name if isinstance(tensor, Parameter) else ""
            return self._constant(trace, dense, name)
        if known is None or known.version != dense.storage.version:
            trace.refuse(
                "this reads a tensor that was changed in place through another view of its "
                "memory. Assign with one index, as in x[i, j] = v, or change a clone()."
            )
        assert known
        if known.trace is not trace and known.value.depends:
            trace.refuse(
                f"this reads a result of an earlier call, {NO_STATE} Pass the state in and out."
            )
        return trace.visible(known.value)

    def write(self, trace: Any, target: DenseTensor, source: DenseTensor) -> None:
        """Record an in-place write. Other views of ``target`` can no longer be read."""
        run, scope = self._first.get(target.storage, (trace, trace.scope))
        self._written.add(target.storage)
        if run is not trace:
            trace.refuse(
                f"this changes a parameter, a buffer or another tensor that outlives the call, "
                f"{NO_STATE} Put every layer into eval mode, and pass any state in and out."
            )
        if scope is not trace.scope:
            trace.refuse(
                "this changes a tensor from outside the branch or the loop. Return the new tensor."
            )
        self.bind(trace, target, self.read(trace, source))

    def undo_writes(self) -> None:
        for tensor, content in self._constants:
            if tensor.storage in self._written:
                write_back(tensor, to_tensor(content, place=tensor.place)._dense)

    def _constant(self, trace: Any, tensor: DenseTensor, name: str) -> Value:
        content = BACKENDS[tensor.place.device].download(tensor.data)
        self._constants.append((tensor, content))
        self._first.setdefault(tensor.storage, (trace, self.program.top))
        self.bind(trace, tensor, value := self.program.weight(content, name))
        return value
