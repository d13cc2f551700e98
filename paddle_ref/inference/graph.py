"""An exported model: ops in the order in which they run, and the named values between them.

Both of Paddle's file formats are read into this one form. Ops and attributes have the names of
Paddle 3, and each value is written once.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

RANDOM_OPS = ("uniform", "gaussian", "randint", "randperm")  # each run gives other results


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

    @functools.cached_property
    def computed(self) -> list[str]:
        """The values that attributes are made from."""
        lists = (attr if type(attr) in (list, tuple) else [attr] for attr in self.attrs.values())
        return [entry.value for each in lists for entry in each if isinstance(entry, Computed)]

    def reads(self) -> Iterator[str]:
        """Every value that must exist before this op can run."""
        yield from filter(None, self.inputs)
        yield from self.computed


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
