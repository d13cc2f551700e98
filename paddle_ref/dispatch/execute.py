"""Running an op: select a kernel, transform the inputs, launch it, and move the results back."""

import contextvars
import functools
from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import LISTENERS, KernelEvent, WriteEvent, announce, current_work
from paddle_ref.dispatch.hints import current_hint, inner_steps
from paddle_ref.dispatch.key import actual_key
from paddle_ref.dispatch.packs import cached_pack
from paddle_ref.dispatch.registry import CHOICES, OPS
from paddle_ref.dispatch.selection import Choice, Inputs, home_place, select
from paddle_ref.dispatch.transforms import copy_to, transform

# Hardware produces inf and NaN silently, and so must kernels. Entering a context that has
# NumPy's warnings off is ten times cheaper than switching them off for each call.
with np.errstate(all="ignore"):
    _QUIET = contextvars.copy_context()


def run(
    name: str, inputs: Inputs, attrs: Mapping[str, Any], place: Place | None = None
) -> list[Any]:
    """Run the op ``name``. Only an op without inputs needs to be told its ``place``."""
    start = perf_counter()
    choice, refused = choose(name, inputs, attrs, place), ""
    if choice.for_large and choice.actual == choice.needed:  # no transform will change the shapes
        suits, larger = choice.for_large
        choice = larger if suits(inputs, attrs) else choice
    try:
        if choice.is_direct:
            outputs = launch(choice, inputs, attrs)
        else:
            outputs = bring_home(choice, launch(choice, prepare(choice, inputs), attrs))
    except Refused as why:
        refused = str(why) or "the device refused this call"
    if refused:  # a refusal depends on this call's values, so the new choice is not cached
        choice = select(choice.op, inputs, attrs, current_hint.get(), choice.home, refused)
        outputs = bring_home(choice, launch(choice, prepare(choice, inputs), attrs))
    if LISTENERS and (choice.fallback or not current_hint.get().inner):
        key, fallback, end = choice.key, choice.fallback, perf_counter()
        announce(KernelEvent(name, key, fallback, inputs, attrs, outputs, start, end, choice))
    return outputs


def choose(name: str, inputs: Inputs, attrs: Mapping[str, Any], place: Place | None) -> Choice:
    """Selection depends only on keys, never on values or sizes, so its answer is cached."""
    hint = current_hint.get()
    question: tuple[Any, ...] = (name, hint) if inputs else (name, hint, place, attrs["dtype"])
    for tensor in inputs:
        question += (tensor.storage.place, tensor.dtype, tensor.layout) if tensor else (None,)
    choice = CHOICES.get(question)
    if choice is None:
        op = OPS[name]
        choice = CHOICES[question] = select(
            op, inputs, attrs, hint, place or home_place(op, inputs)
        )
    return choice


def prepare(choice: Choice, inputs: Inputs) -> Inputs:
    """Replace each input whose key does not suit the kernel with a temporary whose key does."""
    op = choice.op
    return [
        tensor and needed and transform(tensor, needed, op.name, op.input_name(position))
        for position, (tensor, needed) in enumerate(zip(inputs, choice.needed, strict=True))
    ]


def launch(choice: Choice, inputs: Inputs, attrs: Mapping[str, Any]) -> list[Any]:
    """Hand the arrays to the back end, and wrap what comes back."""
    place = choice.key.place
    backend = BACKENDS[place.device]
    if choice.kernel.packs:
        attrs = {**attrs, "pack": functools.partial(cached_pack, choice, inputs)}
    arrays: list[Any] = []  # plain loops: a comprehension costs as much as a tiny kernel
    outputs = []
    for tensor in inputs:
        arrays.append(tensor and tensor.data)
    try:
        for call in choice.stand_in.calls(arrays[0].shape, attrs) if choice.stand_in else (attrs,):
            for data in _QUIET.copy().run(backend.launch, choice.kernel, place.card, arrays, call):
                outputs.append(None if data is None else DenseTensor(data, Storage(place)))
    except BaseException as error:
        if LISTENERS:  # a failed call sends no event, so attach its details to the error
            vars(error).setdefault("unfinished_call", (choice, inputs, attrs, current_work.get()))
        raise
    if first := outputs[0]:
        first.layout = choice.key.layout
    if choice.op.is_view and inputs[0]:
        for output in outputs:
            if output and backend.shares_memory(output.data, arrays[0]):
                output.storage = inputs[0].storage
    return outputs


def bring_home(choice: Choice, outputs: list[Any]) -> list[Any]:
    """Give the results the place and layout that the caller expects, wherever the kernel ran."""
    op, returned = choice.op, []
    for position, tensor in enumerate(outputs):
        if tensor:
            layout = Layout.ANY if tensor.layout == Layout.ANY else choice.home_layout
            wanted = actual_key(tensor)._replace(place=choice.home, layout=layout)
            tensor = transform(
                tensor, wanted, op.name, op.outputs[min(position, len(op.outputs) - 1)]
            )
        returned.append(copy_to(tensor, choice.home) if choice.copies else tensor)
    return returned


def write_back(target: DenseTensor, result: DenseTensor) -> None:
    """Write ``result`` into the memory of ``target``, so that every view of ``target`` changes.

    This is the only function that changes the existing memory of a tensor.
    """
    key = actual_key(target)._replace(layout=result.layout)
    if result.dtype is target.dtype:
        fitted = transform(result, key)
    else:
        with inner_steps():  # in Paddle, this cast happens inside the kernel that writes
            fitted = transform(result, key)
    BACKENDS[target.place.device].write(target.data, fitted.data)
    target.storage.mark_written()
    if LISTENERS:
        announce(WriteEvent(target, result))
