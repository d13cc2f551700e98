"""A run that is planned once for its inputs' shapes, and is then little more than its kernels.

While a plan is made, the graph runs as usual, but each value gets a fixed place in memory. What
each op does to that memory is noted as a list of calls. A later run only makes those calls again.
"""

import functools
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import float32
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.devices import BACKENDS, on_place
from paddle_ref.dispatch.events import Event, KernelEvent, listen
from paddle_ref.dispatch.packs import cached_pack
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.executor import Executor, run_node
from paddle_ref.inference.formats.host import MEASURES
from paddle_ref.inference.graph import Node
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.lowering import may_vary
from paddle_ref.packed.blocked import into_blocks, out_of_blocks
from paddle_ref.packed.replay import CACHE_LINE, REPLAYABLE, Call, Recording, aligned_in

Values = dict[str, Tensor]


class ShapeChanged(Exception):
    """The shape of a value depends on the data, so the plan does not hold."""


class Arena:
    """Blocks of memory. One that no live value uses is handed out again."""

    def __init__(self) -> None:
        self.blocks, self._busy = list[Array](), set[int]()

    def take(self, nbytes: int) -> Array:
        free = (each for each in self.blocks if id(each) not in self._busy and len(each) >= nbytes)
        block = min(free, key=len, default=None)
        if block is None:
            self.blocks.append(block := np.empty(nbytes, np.uint8))
        self._busy.add(id(block))
        return block

    def keep_only(self, arrays: Sequence[Array]) -> None:
        self._busy = {id(array.base) for array in arrays}


class Plan:
    """Making it is a run too, whose results are in ``outputs``."""

    def __init__(self, executor: Executor, inputs: Mapping[str, Tensor], arena: Arena) -> None:
        self.executor, self.arena, self.calls = executor, arena, list[Call]()
        arena.keep_only([])
        self.inputs = {name: self._fixed_copy(value) for name, value in inputs.items()}
        constants, live = dict(executor.weights), dict(self.inputs)
        main = executor.main
        with on_place(CPU):
            for node, finished in zip(main.nodes, main.last_uses, strict=True):
                values = {
                    name: live[name] if name in live else constants[name] for name in node.reads()
                }
                # The shapes are given, so arithmetic on them has the same result in every run.
                if node.op in MEASURES or not (may_vary(node.op) or live.keys() & values.keys()):
                    constants |= run_node(node, values)
                else:
                    live |= self._record(node, values, is_static=not live.keys() & {*node.computed})
                for name in finished:
                    live.pop(name, None)
                arena.keep_only([value._dense.data for value in live.values()])
        self._results = [(constants | live)[name] for name in main.outputs]

    def run(self, inputs: Mapping[str, Tensor]) -> None:
        for name, fixed in self.inputs.items():
            np.copyto(fixed._dense.data, inputs[name]._dense.data)
        with on_place(CPU), np.errstate(all="ignore"):
            for function, arguments in self.calls:
                function(*arguments)

    def outputs(self) -> Values:
        """Copies, since the next run overwrites the plan's memory."""
        copies = [_like(each, each._dense.data.copy()) for each in self._results]
        return self.executor.as_outputs(copies)

    def _record(
        self, node: Node, values: Values, is_static: bool, may_reorder: bool = True
    ) -> Values:
        """Run the op, and note the quickest way to repeat it."""
        recording, events, thread = Recording(self.arena.take), list[Event](), threading.get_ident()
        with (
            recording,
            listen(lambda e: events.append(e) if threading.get_ident() == thread else None),
        ):
            results = run_node(node, values)
        if may_reorder and (names := _in_other_layout(events, values)):
            reordered = {name: self._reordered(values[name]) for name in names}
            return self._record(node, values | reordered, is_static, may_reorder=False)
        kernel = _sole_kernel(events, values, results) if is_static else None
        if kernel and kernel._choice.kernel.function in REPLAYABLE:
            self.calls += recording.calls
            return results
        if kernel and kernel._choice.op.is_view and _are_views(kernel):
            return results
        fixed = {name: self._fixed_copy(result) for name, result in results.items()}
        targets = [each._dense.data for each in fixed.values()]
        if kernel:
            outputs = [each and each.data for each in kernel.outputs]
            positions = [_position(result._dense.data, outputs) for result in results.values()]
            self.calls.append((_repeat_kernel, (_bound(kernel), positions, targets)))
        else:
            self.calls.append((_repeat_node, (node, values, targets)))
        return fixed

    def _reordered(self, value: Tensor) -> Tensor:
        """An NCHW image in blocks, or the other way round, so that dispatch need not do it."""
        source, was_blocked = value._dense.data, value._dense.layout == Layout.BLOCKED
        with (recording := Recording(self.arena.take)):
            target = out_of_blocks(source) if was_blocked else into_blocks(source)
        self.calls += recording.calls
        return Tensor(
            DenseTensor(target, Storage(CPU), Layout.ANY if was_blocked else Layout.BLOCKED)
        )

    def _fixed_copy(self, value: Tensor) -> Tensor:
        array = value._dense.data
        fixed = aligned_in(self.arena.take(array.nbytes + CACHE_LINE), array.shape, array.dtype)
        np.copyto(fixed, array)
        return _like(value, fixed)


def _like(value: Tensor, array: Array) -> Tensor:
    return Tensor(DenseTensor(array, Storage(CPU), value._dense.layout))


def _position(array: Array, among: Sequence[Any]) -> int | None:
    return next((position for position, each in enumerate(among) if each is array), None)


def _in_other_layout(events: Sequence[Event], values: Values) -> list[str]:
    """The inputs that dispatch turned from NCHW into blocks, or back."""
    if not events or not isinstance(kernel := events[-1], KernelEvent):
        return []
    turned = [
        tensor.data
        for tensor, has, needs in zip(
            kernel.inputs, kernel._choice.actual, kernel._choice.needed, strict=True
        )
        if tensor
        and has
        and needs
        and {has.layout, needs.layout} == {Layout.NCHW, Layout.BLOCKED}
        and has.dtype is float32
    ]
    return [
        name for name, each in values.items() if _position(each._dense.data, turned) is not None
    ]


def _sole_kernel(events: Sequence[Event], values: Values, results: Values) -> KernelEvent | None:
    """The kernel that turned the op's own inputs into its results, if a single one did that."""
    kernel = events[-1] if events else None
    if not isinstance(kernel, KernelEvent) or not kernel._choice.is_direct or may_vary(kernel.op):
        return None
    given, made = ([each._dense.data for each in side.values()] for side in (values, results))
    outputs = [each and each.data for each in kernel.outputs]
    reads = all(_position(each.data, given) is not None for each in kernel.inputs if each)
    writes = all(_position(array, outputs) is not None for array in made)
    return kernel if reads and writes else None


def _are_views(kernel: KernelEvent) -> bool:
    source = kernel.inputs[0]
    return bool(source and all(each and each.storage is source.storage for each in kernel.outputs))


def _bound(kernel: KernelEvent) -> functools.partial[list[Any]]:
    choice, attrs = kernel._choice, dict(kernel.attrs)
    if choice.kernel.packs:
        attrs["pack"] = functools.partial(cached_pack, choice, kernel.inputs)
    arrays = [each and each.data for each in kernel.inputs]
    return functools.partial(BACKENDS["cpu"].launch, choice.kernel, 0, arrays, attrs)


def _repeat_kernel(launch: Any, positions: Sequence[int], targets: Sequence[Array]) -> None:
    outputs = launch()
    for position, target in zip(positions, targets, strict=True):
        _put(outputs[position], target)


def _repeat_node(node: Node, values: Values, targets: Sequence[Array]) -> None:
    for result, target in zip(run_node(node, values).values(), targets, strict=True):
        _put(result._dense.data, target)


def _put(array: Array, target: Array) -> None:
    if array.shape != target.shape:
        raise ShapeChanged
    np.copyto(target, array)
