"""Passes that remove ops: those whose result nobody reads, and those that change nothing."""

from dataclasses import replace

from paddle_ref.inference.graph import Computed, Graph, Node
from paddle_ref.inference.passes.editor import rebuilt, with_computed
from paddle_ref.inference.passes.target import Target


def dead_code_elimination_pass(graph: Graph, target: Target) -> Graph:
    """Remove the ops on which no output depends."""
    needed, kept = set(graph.outputs.values()), []
    for node in reversed(graph.nodes):
        if needed.isdisjoint(node.outputs):
            target.note(f"removed {node.op}, whose result is never used")
        else:
            needed.update(node.reads())
            kept.append(node)
    return rebuilt(graph, nodes=tuple(reversed(kept)))


def identity_op_clean_pass(graph: Graph, target: Target) -> Graph:
    """Remove the ops that hand on their input as it is, and let their readers read that."""
    same, kept = dict[str, str](), []
    for node in graph.nodes:
        if not same.keys().isdisjoint(node.reads()):
            inputs = tuple(value and same.get(value, value) for value in node.inputs)
            node = with_computed(node, lambda attr, _: Computed(same.get(attr.value, attr.value)))
            node = replace(node, inputs=inputs)
        if _changes_nothing(node, graph):
            same[str(node.outputs[0])] = str(node.inputs[0])
            target.note(f"removed {node.op}, which changes nothing")
        else:
            kept.append(node)
    outputs = {name: same.get(value, value) for name, value in graph.outputs.items()}
    return rebuilt(graph, nodes=tuple(kept), outputs=outputs)


def _changes_nothing(node: Node, graph: Graph) -> bool:
    attrs = node.attrs
    match node.op:
        case "assign":
            return True
        case "scale":
            return attrs.get("scale", 1) == 1 and attrs.get("bias", 0) == 0
        case "cast":
            before = graph.types.get(node.inputs[0] or "")
            return before is not None and before.dtype == attrs["dtype"]
    return False
