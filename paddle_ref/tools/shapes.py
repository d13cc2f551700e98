"""The option ``--shape``, which gives ``audit`` and ``diff`` the shape of an input."""

import re
from collections.abc import Iterable

from paddle_ref.core.errors import InvalidArgument, printable, unknown
from paddle_ref.inference.graph import Graph

_SIZE = r"\s*\d{1,9}\s*"
_SIZES = re.compile(rf"\s*\[?{_SIZE}([,x]{_SIZE})*\]?\s*")


def given_shapes(texts: Iterable[str], graph: Graph) -> dict[str, tuple[int, ...]]:
    """Read ``x=1,3,8``, ``x=1x3x8`` or ``x=[1, 3, 8]``, and check each against the model."""
    shapes = {}
    for text in texts:
        name, _, sizes = text.rpartition("=")
        if not _SIZES.fullmatch(sizes):
            raise InvalidArgument(f"--shape must look like x=1,3,224,224, and not {text!r}.")
        name = input_named(name or None, graph, "write --shape NAME=SIZES")
        shape, declared = tuple(map(int, re.findall(r"\d+", sizes))), graph.types[name]
        if not declared.admits(shape):
            listed = list(declared.shape or ())
            raise InvalidArgument(f"--shape: {name!r} is {listed}, so not {list(shape)}.")
        shapes[name] = shape
    return shapes


def input_named(name: str | None, graph: Graph, how: str) -> str:
    """Find an input by name. If the model has only one, the name may be left out. ``how`` is the
    hint for the error message.
    """
    if name is None and len(graph.inputs) == 1:
        return graph.inputs[0]
    if name is None:
        raise InvalidArgument(printable(f"The inputs are {list(graph.inputs)}, so {how}."))
    if name not in graph.inputs:
        raise InvalidArgument(printable(unknown("input", name, graph.inputs)))
    return name
