"""Builds a checked graph from a file's ops, one by one. The readers of both formats use it."""

import dataclasses
import math
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from paddle_ref.core.errors import printable
from paddle_ref.inference.formats.host import CONSTANTS, with_constants_on_host
from paddle_ref.inference.formats.simplify import simplified
from paddle_ref.inference.graph import Block, Computed, Graph, Node, Type, walk
from paddle_ref.storing.tensor_file import MOST_AXES, is_absurd

UNKNOWN = Type("unknown", None)


class Damaged(Exception):
    """A fault in a model file. The message is printed after the file's name."""


def checked_type(dtype: str, shape: Sequence[int] | None) -> Type:
    if shape is None:
        return Type(printable(dtype), None)
    if not all(type(size) is int for size in shape) or is_absurd(list(shape)):
        raise Damaged(f"is damaged: it claims a tensor of the impossible shape {shape!s:.100}.")
    return Type(printable(dtype), tuple(max(size, -1) for size in shape))


class Builder:
    """A file may write to one variable many times. In the graph, each write is a new value."""

    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.outputs: dict[str, str] = {}
        self.parameters: list[str] = []
        self.types: dict[str, Type] = {}
        self.variables: ChainMap[Any, Any] = ChainMap()  # the current value of each variable
        self._nodes: list[Node] = []
        self._writers: dict[str, Node] = {}
        self._same_as: dict[str | None, str] = {}
        self._droppable: set[Node] = set()

    def new_value(self, name: str, type: Type) -> str:
        name = printable(name)
        while name in self.types:
            name = f"{name}@{len(self.types)}"
        self.types[name] = type
        return name

    def new_source(self, kind: list[str], name: str, type: Type) -> str:
        """Add an input or a parameter. It keeps its name, which users and weights files
        refer to.
        """
        if not isinstance(name, str) or not name or name in self.types:
            raise Damaged(f"is damaged: the name {name!r:.100} is not a new name.")
        self.types[name] = type
        kind.append(name)
        return name

    def add(
        self,
        op: str,
        inputs: Sequence[str | None],
        outputs: Sequence[str | None],
        attrs: Mapping[str, Any],
        source: str,
        blocks: Sequence[Block] = (),
    ) -> None:
        inputs = [self._same_as.get(value, value) for value in inputs]
        attrs = {printable(name): value for name, value in attrs.items()}
        node = Node(
            printable(op), tuple(inputs), tuple(outputs), attrs, printable(source), tuple(blocks)
        )
        kept = simplified(node)
        if kept is None:  # the op returns its input unchanged
            assert node.inputs[0]
            self._same_as[node.outputs[0]] = node.inputs[0]
        else:
            self._nodes.append(kept)
            self._writers |= dict.fromkeys(filter(None, kept.outputs), kept)

    def add_with_blocks(
        self,
        op: str,
        inputs: Sequence[str | None],
        outputs: Sequence[str | None],
        blocks: Iterable[tuple[Mapping[Any, str], Callable[[], list[Any]]]],
        changed: Sequence[Any],
        source: str,
    ) -> None:
        """Add a branch or a loop.

        Each block is a pair: its input variables, and a function that adds its ops and returns its
        results. The outer variables that the blocks change become extra results, and for a loop
        also extra inputs.
        """
        before = [self.variables[variable] for variable in changed]
        carried, made = changed if op == "while" else [], []
        for own, read in blocks:
            arguments = {**own, **self._successors(carried)}
            outer = self._nodes, self.variables
            self._nodes, self.variables = [], self.variables.new_child(dict(arguments))
            results = [*read(), *(self.variables[variable] for variable in changed)]
            if not all(isinstance(value, str) for value in results):
                raise Damaged(f"is damaged: a result of {op} ({source}) is not one value.")
            results = [self._same_as.get(value, value) for value in results]
            made.append(Block(tuple(arguments.values()), tuple(self._nodes), tuple(results)))
            self._nodes, self.variables = outer
        self.variables.update(after := self._successors(changed))
        inputs = [*inputs, *before[: len(carried)]]
        self.add(op, inputs, [*outputs, *after.values()], {}, source, made)

    def _successors(self, variables: Sequence[Any]) -> dict[Any, str]:
        values = {variable: self.variables[variable] for variable in variables}
        return {
            v: self.new_value(old.partition("@")[0], self.types[old]) for v, old in values.items()
        }

    def add_output(self, name: str, value: str) -> None:
        if not isinstance(name, str) or not isinstance(value, str):
            raise Damaged(f"is damaged: the output {name!r:.100} is not one tensor.")
        self.outputs[name] = self._same_as.get(value, value)

    def number(self, value: str) -> Any:
        """Convert a tensor that an op uses as a number to an attribute. The result is the number
        itself if the tensor is constant, and otherwise a reference to the tensor.
        """
        value = self._same_as.get(value, value)
        known = self._constant(value)
        if known is not None and len(known) == 1:
            return known[0]
        if self.types[value].shape == ():
            return Computed(value)
        scalar = self.new_value(value, Type(self.types[value].dtype, ()))
        self.add("reshape", [value], [scalar], {"shape": []}, f"the number {value}")
        return Computed(scalar)

    def numbers(self, values: str | Sequence[str]) -> Any:
        """Like ``number``, for a list. It comes as one tensor, or as one tensor for each entry."""
        if not isinstance(values, str):
            return [self._entry(value) for value in values]
        value = self._same_as.get(values, values)
        writer = self._writers.get(value)
        if writer and writer.op == "stack" and len(self.types[value].shape or ()) == 1:
            self.drop_if_unread(value)
            return self.numbers(list(filter(None, writer.inputs)))
        if (known := self._constant(value)) is not None:
            return known
        return [Computed(value)] if self.types[value].shape == () else Computed(value)

    def drop_if_unread(self, value: str) -> None:
        if value in self._writers:
            self._droppable.add(self._writers[value])

    def _entry(self, value: str) -> Any:
        value = self._same_as.get(value, value)
        known = self._constant(value)
        return known[0] if known is not None and len(known) == 1 else Computed(value)

    def _constant(self, value: str) -> list[Any] | None:
        writer = self._writers.get(value)
        if not writer or writer.op not in CONSTANTS or any(writer.reads()):
            return None
        count = math.prod(writer.attrs["shape"])
        if not 0 <= count <= MOST_AXES:
            return None
        self.drop_if_unread(value)
        values = [writer.attrs["value"]] * count if writer.op == "full" else writer.attrs["values"]
        return [int(each) if "int" in writer.attrs["dtype"] else each for each in values]

    def finish(self) -> Graph:
        if not self.outputs:
            raise Damaged("has no outputs: it is cut short, or was not exported for inference.")
        main = self._trimmed(Block((), tuple(self._nodes), tuple(self.outputs.values())))
        names = [*self.inputs, *self.parameters]
        if undefined := set(main.captured) - set(names):
            raise Damaged(f"is damaged: it uses {min(undefined)}, which no op computes.")
        for node in walk(main.nodes):
            names += [*filter(None, node.outputs), *(v for b in node.blocks for v in b.inputs)]
        types = {value: self.types[value] for value in names}
        graph = Graph(tuple(self.inputs), self.outputs, main.nodes, types, tuple(self.parameters))
        return with_constants_on_host(graph)

    def _trimmed(self, block: Block) -> Block:
        """Remove the constants that became attributes, and the results that no op reads."""
        needed, nodes = set(block.outputs), []
        for node in reversed(block.nodes):
            if node not in self._droppable or not needed.isdisjoint(node.outputs):
                node = node.with_blocks(self._trimmed)
                nodes.append(dataclasses.replace(node, outputs=_read_ones(node, needed)))
                needed.update(node.reads())
        return dataclasses.replace(block, nodes=tuple(reversed(nodes)))


def _read_ones(node: Node, needed: set[str]) -> tuple[str | None, ...]:
    """Results that only training needs, such as saved statistics, are left out."""
    outputs = [*node.outputs[:1], *(each if each in needed else None for each in node.outputs[1:])]
    while len(outputs) > 1 and outputs[-1] is None:
        outputs.pop()
    return tuple(outputs)
