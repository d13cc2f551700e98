"""What the passes would make of a program whose weights were not read, as in an audit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from paddle_ref.core.dtype import DTYPE_NAMED
from paddle_ref.inference.graph import Graph, Node, Type, mapped
from paddle_ref.inference.support import is_supported

_MASK = "?"  # no pass knows an op whose name begins so
LONGEST_AXIS, MOST_VALUES = 2**20, 2**40


def stand_in(kind: Type | None) -> np.ndarray | None:
    """An array of this type that takes no memory, or ``None`` if no real weight has such a type."""
    if kind is None or kind.shape is None or kind.dtype not in DTYPE_NAMED or len(kind.shape) > 32:
        return None
    if not all(0 < size <= LONGEST_AXIS for size in kind.shape):
        return None
    one = np.ones((), DTYPE_NAMED[kind.dtype].numpy)
    return np.broadcast_to(one, kind.shape) if math.prod(kind.shape) <= MOST_VALUES else None


def foreseen(node: Node, types: Mapping[str, Type]) -> dict[str, np.ndarray]:
    """Stand-ins for an op's results. Those of a ``full`` have its value, for which passes ask."""
    value, results = node.attrs.get("value") if node.op == "full" else None, {}
    for name in filter(None, node.outputs):
        if (array := stand_in(types.get(name))) is None:
            return {}
        if isinstance(value, int | float) and abs(value) < 2**15 and array.dtype.kind == "f":
            array = np.broadcast_to(array.dtype.type(value), array.shape)
        results[name] = array
    return results


def without_weights(graph: Graph, passes: Callable[[Graph], Graph]) -> Graph:
    """Run the passes on stand-ins, and keep them away from the ops that we do not understand."""
    found = {name: stand_in(graph.types.get(name)) for name in graph.parameters}
    weights = {name: array for name, array in found.items() if array is not None}
    nodes = mapped(
        graph.nodes, lambda n: n if is_supported(graph, n) else replace(n, op=_MASK + n.op)
    )
    graph = passes(replace(graph, nodes=nodes, weights=weights))
    nodes = mapped(graph.nodes, lambda node: replace(node, op=node.op.removeprefix(_MASK)))
    return replace(graph, nodes=nodes, weights={})
