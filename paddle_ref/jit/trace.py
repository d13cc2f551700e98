"""One traced run of a model: each op runs on an example, and is recorded."""

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from paddle_ref.core.dtype import DType, int64
from paddle_ref.core.nests import flattened
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.events import Event, KernelEvent, WriteEvent
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.graph import Block, Computed, Node
from paddle_ref.jit import control, elements, recording
from paddle_ref.jit.bindings import Bindings
from paddle_ref.jit.exits import Exits
from paddle_ref.jit.forms import fits_attribute
from paddle_ref.jit.numbers import Traced, is_live, plain
from paddle_ref.jit.program import Depends, Kind, Unknown, Value
from paddle_ref.jit.shadows import Shadows
from paddle_ref.jit.stack import Line, Untraceable, users_line
from paddle_ref.kernels.seeds import is_random

MOST_STEPS = 100_000


class _Thread(threading.local):
    is_in_op = False  # nothing is traced inside an op


class Trace:
    # What eager code calls through `tracing.active`.
    call = recording.call
    tensor_of = elements.tensor_of
    cond = control.cond
    while_loop = control.while_loop

    def __init__(self, bindings: Bindings, shadows: Shadows, answers: dict[Any, bool]) -> None:
        self.bindings, self.program, self.shadows = bindings, bindings.program, shadows
        self.exits = Exits(self, answers)
        self.scope = self.program.top
        self.turns = itertools.count()  # numbers the blocks and the random ops of this scope
        self.layers = [""]  # the names of the layers that are running
        self.outputs: list[Value] = []
        self.first_new: Line | None = None  # the first op that no earlier run recorded
        self.error: BaseException | None = None  # an error that the model itself raised
        self.fault: Untraceable | None = None  # kept, in case the model catches it
        self.failed_op: Line | None = None
        self.is_over, self.thread = False, _Thread()
        self._steps, self._owner = 0, threading.get_ident()
        self._sizes: dict[tuple[Unknown, int], Traced] = {}

    def varies(self, thing: Any) -> bool:
        """Whether a tensor or a number may differ from call to call."""
        if isinstance(thing, Tensor):
            return not self.thread.is_in_op and self.bindings.varying(thing._dense) is not None
        return is_live(thing)

    def concerns(self, *nests: Any) -> bool:
        """Whether a call belongs to the model. A call on another thread does only if it uses a
        value that depends on the model's inputs.
        """
        if self.thread.is_in_op:
            return False
        return threading.get_ident() == self._owner or any(map(self.varies, flattened(nests)))

    def refuse(self, problem: str) -> NoReturn:
        self.fault = self.fault or Untraceable(users_line(), problem)
        raise self.fault

    def add(
        self,
        op: str,
        inputs: Sequence[Value | None],
        attrs: dict[str, Any],
        kinds: Callable[[], Sequence[Kind]],
        blocks: tuple[Block, ...] = (),
    ) -> list[Value]:
        """Add an op to the graph, and return its results. An identical earlier call in the same
        scope is reused, unless the op is random.
        """
        self._steps += 1
        if self._steps > MOST_STEPS:
            self.refuse(f"the model runs more than {MOST_STEPS:,} ops.")
        scope, names = self.scope, tuple([value.name if value else None for value in inputs])
        turn = next(self.turns) if is_random(op) else tuple([block.outputs for block in blocks])
        if (call := (op, names, repr(attrs), turn)) not in scope.results:
            results = scope.results[call] = [self.program.declare(scope, kind) for kind in kinds()]
            outputs = tuple([value.name for value in results])
            scope.nodes.append(Node(op, names, outputs, attrs, self.layers[-1], blocks))
            self.first_new = self.first_new or users_line()
        return scope.results[call]

    def emit(
        self, op: str, inputs: Sequence[Value], dtype: DType, shape: Any = (), /, **attrs: Any
    ) -> Value:
        """Record an op without running it."""
        depends = max((self.visible(value).depends for value in inputs), default=Depends.NOTHING)
        return self.add(op, inputs, attrs, lambda: [(dtype, shape, depends)])[0]

    def cast(self, value: Value, dtype: DType) -> Value:
        if value.dtype is dtype:
            return self.visible(value)
        return self.emit("cast", [value], dtype, value.shape, dtype=dtype)

    def scalar(self, number: Any, dtype: DType) -> Value:
        if is_live(number):
            self.exits.unread.pop(number.value.name, None)
            return self.cast(number.value, dtype)
        if not fits_attribute(number := plain(number)):
            return self.program.weight(np.array(number, dtype.numpy))
        return self.emit("full", [], dtype, shape=(), value=float(number), dtype=dtype, place=CPU)

    def computed(self, number: Any) -> Any:
        """Convert a number, traced or plain, to an attribute of a node."""
        if not is_live(number):
            return plain(number)
        return Computed(self.scalar(number, number.value.dtype).name)

    def size(self, size: Any, example: int) -> Any:
        """One size of a shape as the model gets it: a traced number if the size is dynamic."""
        if isinstance(size, Unknown) and (size, example) not in self._sizes:
            assert size.origin
            x, axis = size.origin
            inside, self.scope = self.scope, self.visible(x).scope
            value = elements.element(self, self.emit("shape64", [x], int64, (len(x.shape),)), axis)
            value.depends, self.scope = size.depends, inside
            seen = frozenset([(value.name, example)])
            self._sizes[size, example] = Traced(self, value, example, seen, True, size)
        return self._sizes[size, example] if isinstance(size, Unknown) else size

    def visible(self, value: Value) -> Value:
        if value.scope is not self.scope and not self.scope.sees(value.scope):
            self.refuse("this reads what a branch or a loop computed, but did not return.")
        return value

    def same_as(self, copy: Tensor, original: Tensor) -> None:
        """Record a copy to another device as the same value, since a file does not store
        devices.
        """
        if self.concerns(original):
            self.bindings.bind(self, copy._dense, self.bindings.read(self, original))

    def untraced(self, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        self.thread.is_in_op = True
        try:
            return function(*args, **options)
        except Exception:
            self.failed_op = users_line()
            raise
        finally:
            self.thread.is_in_op = False

    def __call__(self, event: Event) -> None:
        """Listen for in-place writes, and for kernels that were launched outside a traced op."""
        if isinstance(event, WriteEvent):
            if self.concerns(Tensor(event.target), Tensor(event.source)):
                self.bindings.write(self, event.target, event.source)
        elif isinstance(event, KernelEvent) and not self.thread.is_in_op:
            for tensor in filter(None, event.inputs):
                if self.bindings.varying(tensor):
                    self.refuse(f"the op {event.op} cannot be exported.")
