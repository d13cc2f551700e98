"""An exported model: ops in the order in which they run, and the named values between them.

Both of Paddle's file formats are read into this one form. Ops and attributes have the names of
Paddle 3, and each value is written once.

A branch or a loop is one node with blocks. The ops of a block may read any value that was written
before that node, without listing it. Names are unique in the whole graph, and ``Graph.types`` has
those of the blocks too. ``c`` is a bool tensor of one element::

    # y = abs(x) if c else x
    then, otherwise = Block((), (Node("abs", ("x",), ("a",)),), ("a",)), Block((), (), ("x",))
    Node("if", ("c",), ("y",), blocks=(then, otherwise))

    # The body starts from x. It gives the next condition, and then its own next inputs.
    steps = Node("add", ("v", "v"), ("w",)), Node("less_than", ("w", "limit"), ("again",))
    Node("while", ("c", "x"), ("y",), blocks=(Block(("v",), steps, ("again", "w")),))

    # The run stops unless all of c is true. The error shows the message and the other inputs.
    Node("assert", ("c", "size"), (), {"message": "model.py:7: the batch must be even"})
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np


class Type(NamedTuple):
    """What the file says about a value. A size of -1 is known only when the model runs."""

    dtype: str
    shape: tuple[int, ...] | None  # None if not even the rank is known

    def admits(self, shape: Sequence[int]) -> bool:
        if self.shape is None:
            return True
        sizes = zip(self.shape, shape, strict=False)
        return len(self.shape) == len(shape) and all(own in (-1, size) for own, size in sizes)

    def __str__(self) -> str:
        return self.dtype if self.shape is None else f"{self.dtype} of shape {list(self.shape)}"


class Computed(NamedTuple):
    """An attribute, or one entry of a list attribute, that is the content of another value."""

    value: str


@dataclass(frozen=True, eq=False)
class Node:
    """One op. ``None`` stands for an input that is absent, or a result that nobody can read."""

    op: str
    inputs: tuple[str | None, ...]
    outputs: tuple[str | None, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""  # where it came from, such as the layer's name
    blocks: tuple["Block", ...] = ()

    @functools.cached_property
    def computed(self) -> list[str]:
        """The values that attributes are made from."""
        lists = (attr if type(attr) in (list, tuple) else [attr] for attr in self.attrs.values())
        return [entry.value for each in lists for entry in each if isinstance(entry, Computed)]

    def reads(self) -> Iterator[str]:
        """Every value that must exist before this op can run."""
        yield from filter(None, self.inputs)
        yield from self.computed
        for block in self.blocks:
            yield from block.captured

    @functools.cached_property
    def checks(self) -> bool:
        """Whether the op is or contains an assert. If so, it must run even if no result is used."""
        inside = (node for block in self.blocks for node in block.nodes)
        return self.op == "assert" or any(node.checks for node in inside)

    def with_blocks(self, change: Callable[["Block"], "Block"]) -> "Node":
        return replace(self, blocks=tuple(map(change, self.blocks))) if self.blocks else self


@dataclass(frozen=True, eq=False)
class Block:
    """One side of a branch, or the body of a loop."""

    inputs: tuple[str, ...]
    nodes: tuple[Node, ...]
    outputs: tuple[str, ...]

    @functools.cached_property
    def captured(self) -> tuple[str, ...]:
        """The values from outside that it reads."""
        own = {*self.inputs, *(value for node in self.nodes for value in node.outputs)}
        read = [*(value for node in self.nodes for value in node.reads()), *self.outputs]
        return tuple(value for value in dict.fromkeys(read) if value not in own)

    @functools.cached_property
    def last_uses(self) -> list[list[str]]:
        """For each node, the values that nothing needs once it has run."""
        needed_later, finished = set(self.outputs), []
        for node in reversed(self.nodes):
            touched = {*node.reads(), *filter(None, node.outputs)}
            finished.append(list(touched - needed_later))
            needed_later |= touched
        return finished[::-1]


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """These ops and those inside them. The ops of a block come before the op that it belongs to."""
    for node in nodes:
        for block in node.blocks:
            yield from walk(block.nodes)
        yield node


def mapped(nodes: Iterable[Node], change: Callable[[Node], Node]) -> tuple[Node, ...]:
    """These ops and those inside them, each changed."""
    return tuple(
        change(node).with_blocks(lambda block: replace(block, nodes=mapped(block.nodes, change)))
        for node in nodes
    )


@dataclass(frozen=True, eq=False)
class Graph:
    """``weights`` holds the values of the ``parameters``. It is empty until they are loaded."""

    inputs: tuple[str, ...]
    outputs: Mapping[str, str]  # the name that users ask for, and the value that they get
    nodes: tuple[Node, ...]
    types: Mapping[str, Type]
    parameters: tuple[str, ...] = ()
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)

    def writers(self) -> dict[str, Node]:
        return {value: node for node in self.nodes for value in node.outputs if value}

    def readers(self) -> dict[str, list[Node]]:
        readers = defaultdict(list)
        for node in self.nodes:
            for value in node.reads():
                readers[value].append(node)
        return readers
