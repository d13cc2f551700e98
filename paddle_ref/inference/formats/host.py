"""Keeps arithmetic on shapes on the host, where its results are needed.

An op runs where its inputs are, and ``shape`` returns a host tensor. So we only have to create the
constants of that arithmetic on the host too. They get the attribute ``on_host``.
"""

import dataclasses

from paddle_ref.inference.control import OWN_CALLS
from paddle_ref.inference.graph import Graph, Node, mapped, walk
from paddle_ref.storing.tensor_file import MOST_AXES

CONSTANTS = ("full", "assign_value")
MEASURES = ("shape", "shape64", "numel", "array_length")


def host_nodes(graph: Graph) -> set[Node]:
    """The ops that run on the host whatever the device is. That is not a fallback."""
    nodes, values = set(), set[str | None]()
    for node in walk(graph.nodes):
        inputs = set(filter(None, node.inputs))
        follows = inputs and inputs <= values and not node.blocks and node.op not in OWN_CALLS
        if node.op in MEASURES or node.attrs.get("on_host") or follows:
            nodes.add(node)
            values.update(node.outputs)
    return nodes


def with_constants_on_host(graph: Graph) -> Graph:
    # First find the small values that depend on no data, and those of them that depend on a shape.
    small, measured = set[str | None](), set[str | None]()
    nodes = [node for node in walk(graph.nodes) if not node.blocks]
    for node in nodes:
        inputs = set(filter(None, node.inputs))
        is_free = inputs <= small if inputs else node.op in CONSTANTS
        if node.op in MEASURES or (is_free and _is_small(graph, node)):
            small.update(node.outputs)
            if node.op in MEASURES or inputs & measured:
                measured.update(node.outputs)
    # Then go backwards, to find the constants that are combined with a shape or used as attributes.
    wanted, changed = set[str | None](), {}
    for node in reversed(nodes):
        wanted.update(set(node.computed) - set(node.inputs))
        is_wanted = any(v and v in small and (v in wanted or v in measured) for v in node.outputs)
        if is_wanted and node.op in CONSTANTS:
            changed[node] = dataclasses.replace(node, attrs={**node.attrs, "on_host": True})
        elif is_wanted and node.op not in MEASURES:
            wanted.update(node.inputs)
    return dataclasses.replace(graph, nodes=mapped(graph.nodes, lambda n: changed.get(n, n)))


def _is_small(graph: Graph, node: Node) -> bool:
    """Whether each result is a number, or a list that is short enough to be a shape."""
    least = 0 if node.op in CONSTANTS else -1  # Paddle 2 often leaves a list's length open
    shapes = [graph.types[value].shape for value in node.outputs if value]
    return all(s == () or (s and len(s) == 1 and least <= s[0] <= MOST_AXES) for s in shapes)
