"""Running one call on one kernel in three ways, each of which exposes different faults."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU, Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.execute import choose, launch, run, write_back
from paddle_ref.dispatch.hints import kernel_hint
from paddle_ref.dispatch.key import actual_key
from paddle_ref.dispatch.registry import OPS
from paddle_ref.dispatch.transforms import transform
from paddle_ref.kernels.lowering import Attrs, Operand, lower
from paddle_ref.tools.conform.recording import Example
from paddle_ref.tools.conform.results import Subject
from paddle_ref.tools.replay import Kind, Verdict, judge
from paddle_ref.tools.replay.calls import Arrays, is_float, specified
from paddle_ref.tools.replay.judge import identical
from paddle_ref.tools.replay.randomness import DISTRIBUTIONS, IGNORES_SEED, is_unrepeatable

Tensors = Sequence[DenseTensor | None]


class Trial:
    """Each way of running the call yields verdicts. The trial stops at the first difference."""

    def __init__(self, place: Place, subject: Subject, example: Example) -> None:
        self.place, self.subject, self.images = place, subject, example.images
        self.call, self.expected = example.call, specified(example.call)
        self.op = OPS[subject.op]

    def as_it_is(self) -> Iterator[Verdict]:
        tensors = self._uploaded(self.call.inputs)
        got = _downloaded(self._launch(tensors))
        yield self._judged(got)
        if not _are_same(_downloaded(tensors), self.call.inputs):
            yield wrong("it changes its input")
        if self.call.op in DISTRIBUTIONS and is_unrepeatable(got[-1]):
            redrawn = self._launch(tensors, seed=self.call.attrs["seed"] ^ 1)
            if _are_same(_downloaded(redrawn), got):
                yield wrong(IGNORES_SEED)

    def on_views(self) -> Iterator[Verdict]:
        """Run the kernel on strided views that hold the same values."""
        tensors = self._uploaded(self.call.inputs, as_views=True)
        yield self._judged(_downloaded(self._launch(tensors)))

    def after_a_write(self) -> Iterator[Verdict]:
        """Run the kernel on other values first, then overwrite the same memory and run it again.

        Every training step does this to the weights. It exposes a kernel that uses a stale cache.
        """
        decoys = [a if a is None or not is_float(a) else _halved(a) for a in self.call.inputs]
        tensors = self._uploaded(decoys)
        earlier = self._launch(tensors)
        as_returned = _downloaded(earlier)
        for target, source in zip(tensors, self._uploaded(self.call.inputs), strict=True):
            if target and source:
                write_back(target, source)
        yield self._judged(_downloaded(self._launch(tensors)))
        if not self.op.is_view and not _are_same(_downloaded(earlier), as_returned):
            yield wrong("its earlier result changes, so that was not in memory of its own")
        if self.op.is_view and earlier[0].nbytes and not earlier[0].storage.version:
            yield wrong("its result does not share the memory of its input, as a view must")

    def _judged(self, got: Arrays) -> Verdict:
        arithmetic = BACKENDS[self.place.device].arithmetic(self.call.op, self.call.inputs)
        return judge(self.call, got, self.expected, arithmetic)

    def _uploaded(self, arrays: Arrays, as_views: bool = False) -> Tensors:
        """Copy the inputs to the device. Images are converted to the kernel's layout on the host,
        so that a fault in the device's transpose kernel cannot affect this check.
        """
        tensors: list[DenseTensor | None] = [None] * len(arrays)
        for position, array in enumerate(arrays):
            layout = self.subject.layout if self.images[position] else Layout.ANY
            # Users can make no view of a blocked image, nor of what `rnn` keeps for its gradient.
            is_private = layout == Layout.BLOCKED or self.op.input_name(position) == "reserve"
            upload = strided if as_views and not is_private else uploaded
            if array is not None:
                reordered = _reordered(array, Layout.NCHW, layout)
                tensors[position] = upload(reordered, self.place).read_as(layout)
        return tensors

    def _launch(self, tensors: Tensors, **other_attrs: Any) -> list[Any]:
        attrs = Attrs.like(self.call.attrs, **other_attrs)
        with kernel_hint(library=self.subject.library):
            choice = choose(self.call.op, tensors, attrs, self.place)
        key = choice.key
        if key != (self.place, self.subject.dtype, self.subject.layout, self.subject.library):
            raise Refused(f"dispatch prefers the kernel {key}")
        return launch(choice, tensors, attrs)


def wrong(reason: str) -> Verdict:
    return Verdict(Kind.WRONG, reason)


def uploaded(array: np.ndarray, place: Place) -> DenseTensor:
    return DenseTensor(BACKENDS[place.device].upload(array, place.card), Storage(place))


def strided(array: np.ndarray, place: Place) -> DenseTensor:
    """A view with these values: a transposed one, or every other element of a vector."""
    if array.ndim == 1:
        pairs = uploaded(np.stack([array, np.zeros_like(array)], 1), place)
        column = {"axes": [1], "starts": [0], "ends": [1], "decrease_axis": [1]}
        attrs = lower("slice", [Operand(pairs.shape, pairs.dtype)], column).attrs
        return run("slice", [pairs], attrs)[0]
    return transposed(uploaded(array.T.copy(), place))


def transposed(tensor: DenseTensor) -> DenseTensor:
    backwards = tuple(reversed(range(len(tensor.shape))))
    return run("transpose", [tensor], {"perm": backwards})[0] if backwards else tensor


def downloaded(tensor: DenseTensor) -> np.ndarray:
    array = BACKENDS[tensor.place.device].download(tensor.data)
    return _reordered(array, tensor.layout, Layout.NCHW)


def _downloaded(tensors: Tensors) -> list[Any]:
    return [tensor and downloaded(tensor) for tensor in tensors]


def _reordered(array: np.ndarray, has: Layout, wanted: Layout) -> np.ndarray:
    if has == wanted or Layout.ANY in (has, wanted):
        return array
    on_host = DenseTensor(array, Storage(CPU), has)
    return transform(on_host, actual_key(on_host)._replace(layout=wanted)).data


def _halved(array: np.ndarray) -> np.ndarray:
    """Different values that are still in the op's domain, and in the same order."""
    return np.asarray(array / 2, array.dtype)


def is_same(a: np.ndarray, b: np.ndarray) -> bool:
    return (a.shape, a.dtype) == (b.shape, b.dtype) and identical(a, b)


def _are_same(first: Arrays, second: Arrays) -> bool:
    return all(a is None or b is None or is_same(a, b) for a, b in zip(first, second, strict=False))
