"""Changing a graph a few ops at a time. No step looks at the whole graph, so a pass is linear."""

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from paddle_ref.inference.graph import Computed, Graph, Node, Type
from paddle_ref.inference.passes.target import Target, spelt


class Editor:
    """A working copy of a graph, which knows at all times who writes and who reads each value."""

    def __init__(self, graph: Graph, target: Target) -> None:
        self._original, self._target = graph, target
        self._slots = [[node] for node in graph.nodes]
        self._slot_of: dict[Node, int] = {}
        self._writers: dict[str, Node] = {}
        self._readers: dict[str, Counter[Node]] = defaultdict(Counter)
        self._outputs = set(graph.outputs.values())
        self._types, self._weights = dict(graph.types), dict(graph.weights)
        self._numbers = itertools.count()
        for slot, node in enumerate(graph.nodes):
            self._link(node, slot)

    def each(self, *ops: str) -> Iterator[Node]:
        """The ops of these kinds, except those that are replaced before their turn comes."""
        return (node for node in self._original.nodes if node.op in ops and node in self._slot_of)

    def writer(self, value: str | None) -> Node | None:
        return self._writers.get(value or "")

    def constant(self, value: str | None) -> np.ndarray | None:
        return self._weights.get(value or "")

    def dtype(self, value: str | None) -> str | None:
        return self._types[value].dtype if value and value in self._types else None

    def shape(self, value: str | None) -> tuple[int, ...] | None:
        return self._types[value].shape if value and value in self._types else None

    def readers(self, value: str | None) -> list[Node]:
        return list(self._readers.get(value or "", ()))

    def is_used(self, value: str | None) -> bool:
        return value in self._outputs or bool(self._readers.get(value or ""))

    def follower(self, node: Node) -> Node | None:
        """The next op, if it is the only user of this op's result. Only then may the two
        be fused.
        """
        readers = self._readers.get(node.outputs[0] or "", Counter())
        if len(readers) != 1 or readers.total() != 1 or node.outputs[0] in self._outputs:
            return None
        return next(iter(readers))

    def new_value(self, stem: str, kind: Type) -> str:
        name = next(name for n in self._numbers if (name := f"{stem}.{n}") not in self._types)
        self._types[name] = kind
        return name

    def new_weight(self, stem: str, array: np.ndarray) -> str:
        """Passes never change a weight, since another op may share it. They add a new one."""
        name = self.new_value(stem, Type(array.dtype.name, array.shape))
        is_real = self._target.has_weights
        self._weights[name] = array if is_real else np.broadcast_to(array.flat[0], array.shape)
        return name

    def replace(self, old: Sequence[Node], new: Sequence[Node]) -> None:
        """The new ops go where the last old one was: by then, all that they read exists."""
        slot = max(self._slot_of[node] for node in old)
        for node in old:
            self._slots[self._slot_of.pop(node)].remove(node)
            for value in node.reads():
                self._readers[value].pop(node, None)
        for node in new:
            self._slots[slot].append(node)
            self._link(node, slot)
        self._target.note(f"{spelt(old)} -> {spelt(new)}")

    def graph(self) -> Graph:
        nodes = tuple(itertools.chain.from_iterable(self._slots))
        return rebuilt(self._original, nodes=nodes, types=self._types, weights=self._weights)

    def _link(self, node: Node, slot: int) -> None:
        self._slot_of[node] = slot
        self._writers.update((value, node) for value in node.outputs if value)
        for value in node.reads():
            self._readers[value][node] += 1


def rebuilt(graph: Graph, **changes: Any) -> Graph:
    """The graph with these fields changed, and without the weights that nothing reads any more."""
    graph = dataclasses.replace(graph, **changes)
    used = {*graph.outputs.values(), *(value for node in graph.nodes for value in node.reads())}
    parameters = tuple(
        name for name in dict.fromkeys([*graph.parameters, *graph.weights]) if name in used
    )
    weights = {name: array for name, array in graph.weights.items() if name in used}
    return dataclasses.replace(graph, parameters=parameters, weights=weights)


def with_computed(node: Node, change: Callable[[Computed, bool], Any]) -> Node:
    """The op with each computed attribute changed. The flag says that it is an entry of a list."""

    def changed(attr: Any, is_entry: bool) -> Any:
        if isinstance(attr, Computed):
            return change(attr, is_entry)
        if type(attr) in (list, tuple) and not is_entry:
            return type(attr)(changed(entry, True) for entry in attr)
        return attr

    return dataclasses.replace(node, attrs={k: changed(v, False) for k, v in node.attrs.items()})


def other_input(node: Node, value: str | None) -> str | None:
    """Of a binary op's two inputs, the one that is not ``value``."""
    return node.inputs[1] if node.inputs[0] == value else node.inputs[0]
