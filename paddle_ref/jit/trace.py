"""One run of a model, as the event stream tells it."""

import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import Event, KernelEvent, WriteEvent
from paddle_ref.dispatch.transforms import transform
from paddle_ref.inference.graph import RANDOM_OPS
from paddle_ref.jit.sizes import Formula
from paddle_ref.jit.stack import Untraceable, asked_for, is_running, layer_name, users_line

MOST_STEPS = 100_000
SMALL_DIVISOR = 4  # every export tries a size that reaches it
Key = tuple[int, Storage]


class Seen(NamedTuple):
    """A tensor. One that no op made is a constant, and has a ``content``."""

    dtype: DType
    shape: tuple[int, ...]
    is_data: bool  # whether it depends on the values of the inputs, or on chance
    content: np.ndarray | None = None
    name: str = ""


class Step(NamedTuple):
    """A kernel call. Its tensors are positions in ``Trace.values``."""

    op: str
    inputs: tuple[int | None, ...]
    outputs: tuple[int | None, ...]
    dtypes: tuple[DType | None, ...]  # to which dispatch converted the inputs
    attrs: dict[str, Any]
    line: str
    layer: str


class Number(NamedTuple):
    """What the user's code read from a shape, or computed from that."""

    value: Any
    steps_before: int


class Division(NamedTuple):
    """One that rounds, or takes the remainder, so that small dividends tell nothing."""

    dividend: float
    line: str


@dataclass
class History:
    """What is known from before a run, and is kept from one run to the next."""

    layer_names: dict[int, str] = field(default_factory=dict)
    constants: dict[Key, tuple[DenseTensor, Seen]] = field(default_factory=dict)
    lasting: set[Storage] = field(default_factory=set)  # older than this run, so not to be written
    results: set[Storage] = field(default_factory=set)  # computed from an earlier run's inputs

    def constant(self, tensor: DenseTensor, name: str = "") -> Seen:
        if key_of(tensor) not in self.constants:
            content = BACKENDS[tensor.place.device].download(tensor.data)
            seen = Seen(tensor.dtype, tensor.shape, False, content, name)
            self.constants[key_of(tensor)] = tensor, seen
        return self.constants[key_of(tensor)][1]


def key_of(tensor: DenseTensor) -> Key:
    """It keeps no data alive. A dead array's id may be used again, but not with its storage."""
    return id(tensor.data), tensor.storage


class Trace:
    """A listener. The model's inputs are its first values."""

    def __init__(self, history: History, inputs: list[DenseTensor]) -> None:
        self.history, self.thread = history, threading.get_ident()
        self.values: list[Seen] = []
        self.steps: list[Step] = []
        self.outputs: list[int] = []
        self.results: list[np.ndarray] = []
        self.numbers: dict[Formula, Number] = {}
        self.comparisons: dict[tuple[str, Formula, Formula], float] = {}
        self.divisions: dict[tuple[Any, float], Division] = {}  # by site and divisor
        self.conditions: dict[int, str] = {}  # tensors that were taken for true or false, and where
        self.written: set[Storage] = set()
        self.fault: Untraceable | None = None  # kept, in case the model catches it
        self.known: dict[Key, tuple[int, int]] = {}  # the value, and its storage's version
        for tensor in inputs:
            self._add(tensor, Seen(tensor.dtype, tensor.shape, is_data=True))

    def __call__(self, event: Event) -> None:
        if threading.get_ident() != self.thread:
            return
        # A transform's kernels are dispatch's own business, and whoever runs the file has its own.
        if isinstance(event, KernelEvent) and not is_running(transform):
            self._record(event)
        elif isinstance(event, WriteEvent):
            self._follow(event.target, event.source)

    def _record(self, event: KernelEvent) -> None:
        if len(self.steps) == MOST_STEPS:
            self.refuse(f"the model runs more than {MOST_STEPS:,} ops.")
        inputs = tuple(self.read(tensor) if tensor else None for tensor in event.inputs)
        is_data = any(self.values[i].is_data for i in inputs if i is not None)
        is_data |= event.op in RANDOM_OPS
        outputs = tuple(
            self._add(t, Seen(t.dtype, t.shape, is_data)) if t else None for t in event.outputs
        )
        dtypes = tuple(key and key.dtype for key in event._choice.needed)
        attrs = {**event.attrs, **asked_for(event.op)}
        layer = layer_name(self.history.layer_names)
        self.steps.append(Step(event.op, inputs, outputs, dtypes, attrs, users_line(), layer))

    def _follow(self, target: DenseTensor, source: DenseTensor) -> None:
        """From now on ``target`` means the new value. Its views are behind by one version."""
        self.written.add(target.storage)
        if target.storage in self.history.lasting:
            self.refuse(
                "this changes a parameter, a buffer or another tensor that outlives the call, "
                "but an exported model keeps no state. Put every layer into eval mode, and pass "
                "any state in and out."
            )
        self.known[key_of(target)] = self.read(source), target.storage.version

    def read(self, tensor: DenseTensor) -> int:
        """The value that ``tensor`` holds now."""
        is_new = key_of(tensor) not in self.known
        value = self.find(tensor)
        is_behind = self.known[key_of(tensor)][1] != tensor.storage.version
        if is_behind or (is_new and tensor.storage in self.written):
            self.refuse(
                "this reads a tensor that was changed in place through another view of its "
                "memory. Assign with one index, as in x[i, j] = v, or change a clone()."
            )
        return value

    def find(self, tensor: DenseTensor) -> int:
        if known := self.known.get(key_of(tensor)):
            return known[0]
        if tensor.storage in self.history.results:
            self.refuse(
                "this reads a result of an earlier call, but an exported model keeps no state. "
                "Pass the state in and out instead."
            )
        return self._add(tensor, self.history.constant(tensor))

    def _add(self, tensor: DenseTensor, seen: Seen) -> int:
        self.known[key_of(tensor)] = len(self.values), tensor.storage.version
        self.values.append(seen)
        return len(self.values) - 1

    def computed(self, formula: Formula, result: Any) -> None:
        self.numbers[formula] = Number(result, len(self.steps))

    def compared(self, left: Formula, right: Formula, difference: float) -> None:
        self.comparisons[users_line(), left, right] = difference

    def divided(self, site: Any, dividend: float, divisor: float) -> None:
        if divisor > SMALL_DIVISOR:
            self.divisions[site, divisor] = Division(dividend, users_line())

    def refuse(self, problem: str) -> NoReturn:
        self.fault = self.fault or Untraceable(users_line(), problem)
        raise self.fault
