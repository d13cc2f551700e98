"""Passes that remove ops: those whose result nobody reads, and those that change nothing."""

from collections.abc import Mapping
from dataclasses import replace

from paddle_ref.inference.graph import Block, Computed, Graph, Node
from paddle_ref.inference.passes.editor import rebuilt, with_computed
from paddle_ref.inference.passes.target import Target


def dead_code_elimination_pass(graph: Graph, target: Target) -> Graph:
    """Remove the ops on which no output and no assert depends."""

    def alive(block: Block) -> Block:
        needed, kept = set(block.outputs), []
        for node in reversed(block.nodes):
            if needed.isdisjoint(node.outputs) and not node.checks:
                target.note(f"removed {node.op}, whose result is never used")
            else:
                kept.append(node.with_blocks(alive))
                needed.update(kept[-1].reads())
        return replace(block, nodes=tuple(reversed(kept)))

    return rebuilt(graph, nodes=alive(Block((), graph.nodes, tuple(graph.outputs.values()))).nodes)


def identity_op_clean_pass(graph: Graph, target: Target) -> Graph:
    """Remove the ops that return their input unchanged, and connect their users to that input."""
    same, kept = dict[str, str](), []
    for node in graph.nodes:
        node = _renamed(node, same)
        if _changes_nothing(node, graph):
            same[str(node.outputs[0])] = str(node.inputs[0])
            target.note(f"removed {node.op}, which changes nothing")
        else:
            kept.append(node)
    outputs = {name: same.get(value, value) for name, value in graph.outputs.items()}
    return rebuilt(graph, nodes=tuple(kept), outputs=outputs)


def _renamed(node: Node, same: Mapping[str, str]) -> Node:
    def inside(block: Block) -> Block:
        nodes = tuple(_renamed(each, same) for each in block.nodes)
        return Block(block.inputs, nodes, tuple(same.get(value, value) for value in block.outputs))

    if same.keys().isdisjoint(node.reads()):
        return node
    node = with_computed(node, lambda attr, _: Computed(same.get(attr.value, attr.value)))
    inputs = tuple(value and same.get(value, value) for value in node.inputs)
    return replace(node, inputs=inputs).with_blocks(inside)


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
