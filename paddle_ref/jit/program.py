"""The ops that tracing has recorded, and the graph that is built from them.

All runs of a model record into one program, in which identical calls share one result. So if two
runs return the same graph values, they compute the same thing.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np

from paddle_ref.core.dtype import DType, from_numpy
from paddle_ref.inference.graph import Block, Graph, Node, Type


class Depends(IntEnum):
    """What can change a value from one call of the model to the next."""

    NOTHING = 0
    SIZES = 1
    DATA = 2


class Unknown(float):
    """A dynamic size. Its value is NaN, so a shape rule can pass it on, but any arithmetic on it
    gives an unknown result.
    """

    depends: Depends
    origin: "tuple[Value, int] | None" = None  # the first value that has it, and on which axis

    def __new__(cls, depends: Depends) -> "Unknown":
        size = super().__new__(cls, math.nan)
        size.depends = depends
        return size


@dataclass(eq=False)
class Scope:
    """The whole model, one side of a branch, or the body of a loop."""

    outer: "Scope | None" = None
    inner: "dict[int, Scope]" = field(default_factory=dict)
    results: "dict[Any, list[Value]]" = field(default_factory=dict)  # by call
    nodes: list[Node] = field(default_factory=list)
    checks: list[Node] = field(default_factory=list)

    def sees(self, other: "Scope") -> bool:
        return other is self or (self.outer is not None and self.outer.sees(other))


@dataclass(eq=False, slots=True)
class Value:
    """A tensor of the graph."""

    name: str
    dtype: DType
    shape: tuple[Any, ...]
    depends: Depends
    scope: Scope
    sizes: np.ndarray | None = None  # its elements, if it is a part of a shape


Kind = tuple[DType, tuple[Any, ...], Depends]


class Program:
    def __init__(self) -> None:
        self.top = Scope()
        self.types: dict[str, Type] = {}
        self.weights: dict[str, np.ndarray] = {}
        self._scopes: dict[Block, Scope] = {}
        self._numbers = itertools.count()

    def declare(self, scope: Scope, kind: Kind, name: str = "") -> Value:
        name = name or f"%{next(self._numbers)}"
        while name in self.types:
            name += "_"
        value = Value(name, *kind, scope)
        for axis, size in enumerate(value.shape):
            if isinstance(size, Unknown) and size.origin is None:
                size.origin = value, axis
        shape = tuple([-1 if isinstance(size, Unknown) else size for size in value.shape])
        self.types[name] = Type(value.dtype.name, shape)
        return value

    def weight(self, content: np.ndarray, name: str = "") -> Value:
        """Add a weight. One without a name is a constant, and equal constants are stored once."""
        key = object() if name else (content.dtype, content.shape, content.tobytes())
        if key not in self.top.results:
            kind = from_numpy(content.dtype), content.shape, Depends.NOTHING
            value = self.declare(self.top, kind, name or f"constant_{len(self.weights)}")
            self.top.results[key], self.weights[value.name] = [value], content
        return self.top.results[key][0]

    def block(self, scope: Scope, inputs: Sequence[Value], outputs: Sequence[Value]) -> Block:
        """Make an empty block. It gets its nodes at the end, when its checks are known."""
        block = Block(tuple(v.name for v in inputs), (), tuple(v.name for v in outputs))
        self._scopes[block] = scope
        return block

    def graph(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Graph:
        """Build the graph. It contains only the ops that the outputs and the checks need."""
        # Each output needs an op of its own. Paddle would merge two copies of one value.
        copies = {n.inputs[0]: n.outputs[0] for n in self.top.nodes if n.op == "assign"}
        taken, names = {*(value.name for value in inputs), *self.weights}, []
        for value in outputs:
            name: Any = value.name
            while name in taken or name in names:
                if name not in copies:
                    copy = self.declare(self.top, (value.dtype, value.shape, value.depends))
                    self.top.nodes.append(Node("assign", (name,), (copy.name,)))
                    copies[name] = copy.name
                name = copies[name]
            names.append(name)
        nodes = self._nodes(self.top, names)
        read = {name for node in nodes for name in node.reads()}
        # Paddle's predictor refuses a weights file without a tensor.
        used = [name for name in self.weights if name in read]
        used = used or [self.weight(np.zeros(1, np.float32), "unused").name]
        return Graph(
            tuple(value.name for value in inputs),
            {f"fetch_name_{position}": name for position, name in enumerate(names)},
            nodes,
            self.types,
            tuple(used),
            {name: self.weights[name] for name in used},
        )

    def _nodes(self, scope: Scope, outputs: Sequence[str]) -> tuple[Node, ...]:
        """The nodes of a scope, in order. Each check is placed as early as possible, so that it
        runs before an op can fail with a less helpful message.
        """
        writers = {name: i for i, node in enumerate(scope.nodes) for name in node.outputs}
        done: set[int] = set()

        def needed_for(values: Sequence[str | None]) -> list[Node]:
            found, wanted = {}, list(values)
            while wanted:
                if (i := writers.get(wanted.pop())) is not None and i not in done:
                    done.add(i)
                    found[i] = self._with_blocks(scope.nodes[i])
                    wanted += found[i].reads()
            return [found[i] for i in sorted(found)]

        checking = [node for check in scope.checks for node in [*needed_for(check.inputs), check]]
        return *checking, *needed_for(outputs)

    def _with_blocks(self, node: Node) -> Node:
        blocks = [replace(b, nodes=self._nodes(self._scopes[b], b.outputs)) for b in node.blocks]
        return replace(node, blocks=tuple(blocks)) if blocks else node
