"""Runs a model in eval mode, with or without a trace, and restores its state afterwards."""

import contextvars
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.nests import flattened
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.devices import current_place, on_place
from paddle_ref.dispatch.events import listen
from paddle_ref.eager import tracing
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.bindings import Bindings
from paddle_ref.jit.elements import watching
from paddle_ref.jit.program import Depends, Program, Unknown
from paddle_ref.jit.shadows import Shadows
from paddle_ref.jit.specs import Signature
from paddle_ref.jit.stack import Untraceable
from paddle_ref.jit.trace import Trace
from paddle_ref.nn.layer import Layer

Arrays = list[np.ndarray]


class Runner:
    """Runs one model on the device where its parameters are."""

    def __init__(self, model: Any, signature: Signature) -> None:
        self.model, self.signature, self.owner = model, signature, owner_of(model)
        self.program, self.shadows, self.inputs = Program(), Shadows(), []
        for name, spec in signature.specs.items():
            shape = tuple(Unknown(Depends.SIZES) if size == -1 else size for size in spec.shape)
            kind = spec.dtype, shape, Depends.DATA
            self.inputs.append(self.program.declare(self.program.top, kind, name))
        lasting = [*self.owner.parameters(), *self.owner.buffers()] if self.owner else []
        self.bindings = Bindings(self.program, lasting)
        self.place = lasting[0].place if lasting else current_place()

    def tensors(self, arrays: Arrays) -> list[Tensor]:
        return [to_tensor(array, place=self.place) for array in arrays]

    def run(self, inputs: list[Tensor]) -> list[Any]:
        def call() -> Any:
            current_policy.set(None)  # an auto_cast around `save` is not part of the model
            with on_place(self.place), no_grad():
                return self.model(*self.signature.filled(inputs))

        returned = contextvars.copy_context().run(call)
        return [leaf for leaf in flattened(returned) if leaf is not None]

    def trace(self, arrays: Arrays, answers: dict[Any, bool] | None = None) -> Trace:
        """Trace one run. If it caused new stand-ins to be installed, run again with them."""
        count, inputs = len(self.shadows.placed), self.tensors(arrays)
        trace = Trace(self.bindings, self.shadows, answers or {})
        for tensor, value in zip(inputs, self.inputs, strict=True):
            self.bindings.bind(trace, tensor._dense, value)
        try:
            with self._recording(trace):
                outputs = self.run(inputs)
                others = [x.__class__.__name__ for x in outputs if not isinstance(x, Tensor)]
                if others := others if outputs else ["nothing"]:
                    trace.refuse(f"the model must return tensors, not {others[0]}.")
                trace.outputs = [self.bindings.read(trace, tensor) for tensor in outputs]
        except (Exception, SystemExit) as error:  # a model may refuse an input in any way
            trace.error = error
        trace.is_over = True
        trace.exits.taken |= trace.exits.unread
        if trace.failed_op and not trace.error and not trace.fault:
            problem = "the model catches the error of an op here, which a file cannot do."
            trace.fault = Untraceable(trace.failed_op, problem)
        is_settled = trace.fault or answers or len(self.shadows.placed) == count
        return trace if is_settled else self.trace(arrays)

    @contextmanager
    def _recording(self, trace: Trace) -> Iterator[None]:
        with watching(trace), listen(trace), ExitStack() as undo:
            for name, layer in self.owner.named_sublayers() if self.owner else []:
                enter = layer.register_forward_pre_hook(lambda *_, n=name: trace.layers.append(n))
                leave = layer.register_forward_post_hook(lambda *_: trace.layers.__delitem__(-1))
                undo.callback(enter.remove)
                undo.callback(leave.remove)
            undo.callback(logging.disable, logging.root.manager.disable)
            undo.callback(setattr, tracing, "active", None)
            logging.disable()  # formatting `%d` in a log message would need a plain number
            tracing.active = trace
            yield


def owner_of(model: Any) -> Layer | None:
    """The layer that owns the model: ``model`` itself, or the layer of which it is a method."""
    if not callable(model):
        raise InvalidArgument(f"jit.save takes a layer or a function, not {type(model).__name__}.")
    if isinstance(model, Layer):
        return model
    owner = getattr(getattr(model, "func", model), "__self__", None)  # a partial has a `func`
    return owner if isinstance(owner, Layer) else None


@contextmanager
def in_eval_mode(model: Any) -> Iterator[None]:
    """Switch to eval mode. At the end, restore the mode and the attributes of every layer."""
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
