"""Turns cases into kernel calls, by running each case on the specification and recording it."""

import functools
import pickle
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import paddle_ref
from paddle_ref.core.dtype import FLOATS, DType, float32
from paddle_ref.core.errors import Error
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import on_place
from paddle_ref.dispatch.events import Event, KernelEvent, listen
from paddle_ref.dispatch.hints import kernel_hint
from paddle_ref.tools.conform.case import weights
from paddle_ref.tools.conform.cases import BEYOND_PADDLE, CASES, RANDOM_CASES
from paddle_ref.tools.conform.recasting import recast
from paddle_ref.tools.replay.calls import Call, capture

TABLE = [*CASES, *RANDOM_CASES, *BEYOND_PADDLE]


class Example(NamedTuple):
    """A call, the case that made it, and which of its inputs are images."""

    case: str
    call: Call
    images: tuple[bool, ...]


def examples(op: str, dtype: DType) -> list[Example]:
    """All different calls of one kernel, in the order of the table."""
    found: dict[bytes, Example] = {}
    for number in _cases_that_reach()[op]:
        for each in _in_dtype(number, op, dtype):
            found.setdefault(pickle.dumps(each.call), each)
    return list(found.values())


def _in_dtype(number: int, op: str, dtype: DType) -> Iterator[Example]:
    """Run a case in this dtype if it can. Otherwise convert its recorded calls to the dtype."""
    as_run = _recorded(number, dtype if dtype in FLOATS else float32)
    if native := [each for each in as_run if (each.call.op, each.call.dtype) == (op, dtype)]:
        yield from native
        return
    for each in _recorded(number, float32):
        if each.call.op == op and (call := recast(each.call, dtype)):
            yield each._replace(call=call)


@functools.cache
def _cases_that_reach() -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {op: [] for op in paddle_ref.plugin.op_names()}
    for number in range(len(TABLE)):
        for op in {each.call.op for each in _recorded(number, float32)}:
            numbers[op].append(number)
    return numbers


@functools.cache
def _recorded(number: int, dtype: DType) -> list[Example]:
    case, found = TABLE[number], []

    def note(event: Event) -> None:
        if isinstance(event, KernelEvent):
            call, _ = capture(event)
            inputs = [None if array is None else array.copy() for array in call.inputs]
            images = tuple(bool(t and t.layout != Layout.ANY) for t in event.inputs)
            found.append(Example(case.name, call._replace(inputs=inputs), images))

    paddle_ref.seed(number)
    # Not every op exists in every dtype, but the whole table runs in float32.
    lacking = () if dtype is float32 else (Error,)
    with on_place(CPU), kernel_hint(library="plain"), listen(note), suppress(*lacking):
        _, outputs = case.forward(paddle_ref, case.arrays(dtype.numpy))
        for output in outputs:
            if not output.stop_gradient and output.dtype in FLOATS:
                slopes = paddle_ref.to_tensor(weights(output.shape).astype(output.dtype.numpy))
                output.backward(slopes, retain_graph=True)
    return found
