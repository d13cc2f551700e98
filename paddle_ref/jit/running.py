"""Running a model under a trace, in eval mode, and leaving it as it was."""

import contextvars
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.devices import current_place, on_place
from paddle_ref.dispatch.events import listen
from paddle_ref.dispatch.execute import write_back
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.specs import Axis, Signature, flattened
from paddle_ref.jit.trace import History, Trace
from paddle_ref.jit.watching import watching
from paddle_ref.nn.layer import Layer


class Runner:
    """Traces one model again and again, on the device where its parameters are."""

    def __init__(self, model: Any, signature: Signature) -> None:
        self.model, self.signature, self.history, self.runs = model, signature, History(), 0
        self.arrays: dict[str, np.ndarray] = {}  # the inputs of the last run
        owner = owner_of(model)
        tensors = [*owner.parameters(), *owner.buffers()] if owner else []
        for tensor in tensors:
            self.history.constant(tensor._dense, vars(tensor).get("name", ""))
            self.history.lasting.add(tensor._dense.storage)
        for name, layer in owner.named_sublayers() if owner else []:
            self.history.layer_names[id(layer)] = name
        self.place = tensors[0].place if tensors else current_place()

    def trace(self, sizes: Mapping[Axis, int]) -> Trace:
        self.runs += 1
        self.arrays = self.signature.arrays(sizes, seed=self.runs)
        inputs = [to_tensor(array, place=self.place) for array in self.arrays.values()]
        trace = Trace(self.history, [tensor._dense for tensor in inputs])
        try:
            outputs = contextvars.copy_context().run(self._call, trace, inputs, bool(sizes))
            trace.outputs = [trace.read(tensor._dense) for tensor in outputs]
            trace.results = [tensor.numpy() for tensor in outputs]
        finally:
            self._forget(trace)
            if trace.fault:
                raise trace.fault
        return trace

    def _call(self, trace: Trace, inputs: list[Tensor], sizes_vary: bool) -> list[Tensor]:
        current_policy.set(None)  # an auto_cast around `save` is no part of the model
        arguments = self.signature.filled(inputs)
        with on_place(self.place), no_grad(), watching(trace, sizes_vary), listen(trace):
            returned = self.model(*arguments)
        outputs = [leaf for leaf in flattened(returned) if leaf is not None]
        others = [type(leaf).__name__ for leaf in outputs if not isinstance(leaf, Tensor)]
        if others or not outputs:
            trace.refuse(f"the model must return tensors, not {(others or ['nothing'])[0]}.")
        return outputs

    def _forget(self, trace: Trace) -> None:
        """Undo the run's writes, and note which tensors a later run must not touch."""
        history = self.history
        for tensor, seen in history.constants.values():
            if tensor.storage in trace.written:
                write_back(tensor, to_tensor(seen.content, place=tensor.place)._dense)
        for (_, storage), (value, _) in trace.known.items():
            history.lasting.add(storage)
            if trace.values[value].is_data:
                history.results.add(storage)


def owner_of(model: Any) -> Layer | None:
    """The layer itself, or the one whose method ``model`` is."""
    if not callable(model):
        raise InvalidArgument(f"jit.save takes a layer or a function, not {type(model).__name__}.")
    if isinstance(model, Layer):
        return model
    owner = getattr(getattr(model, "__wrapped__", model), "__self__", None)
    return owner if isinstance(owner, Layer) else None


@contextmanager
def in_eval_mode(model: Any) -> Iterator[None]:
    """Afterwards each layer has the mode and the attributes that it had before."""
    owner = owner_of(model)
    layers = owner.sublayers(include_self=True) if owner else []
    before = [(vars(layer), dict(vars(layer))) for layer in layers]
    before += [(layer._buffers, dict(layer._buffers)) for layer in layers]
    try:
        if owner:
            owner.eval()
        yield
    finally:
        for members, old in before:
            members.clear()
            members.update(old)
