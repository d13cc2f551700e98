"""Lite subgraphs: each connected group of ops that the card has becomes one op, an engine."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from paddle_ref.backends.xpu import engine_arithmetic
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.ops.creation import moved
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.control import own_call
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import host_nodes
from paddle_ref.inference.graph import Graph, Node
from paddle_ref.inference.passes.editor import rebuilt
from paddle_ref.inference.passes.partition import partition
from paddle_ref.inference.passes.target import Target
from paddle_ref.kernels.lowering import CALLS


class Engine:
    """A subgraph and its weights, on the target's card. Its inputs and outputs are CPU tensors."""

    def __init__(self, subgraph: Graph, target: Target, shapes: Collection[str]) -> None:
        self.place, self.arithmetic = target.place, target.engine_arithmetic
        self.executor = Executor(subgraph, self.place)
        self.graph = self.executor.graph = replace(subgraph, weights={})  # the card has them now
        self.input_places = [CPU if name in shapes else self.place for name in subgraph.inputs]

    def run(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        on_card = map(moved, inputs, self.input_places)
        with engine_arithmetic(self.arithmetic):
            outputs = self.executor.run(dict(zip(self.graph.inputs, on_card, strict=True)))
        return [moved(output, CPU) for output in outputs.values()]


@own_call
def lite_engine(*inputs: Tensor, engine: Engine) -> list[Tensor]:
    return engine.run(inputs)


def lite_subgraph_pass(graph: Graph, target: Target) -> Graph:
    """Put the ops that the target has into engines, and leave the rest to the host."""
    shape_ops = host_nodes(graph)
    shapes = {value for node in shape_ops for value in node.outputs if value}
    reads = Counter([*graph.outputs.values(), *(v for node in graph.nodes for v in node.reads())])

    def is_candidate(node: Node) -> bool:
        if node.op in target.ops_filter:
            target.leave([node], "it is in ops_filter")
        elif node.op not in CALLS:
            target.leave([node], "the predictor runs it itself")
        elif node not in shape_ops and (reason := _lacks(target, graph, node)):
            target.leave([node], reason)
        else:
            return True
        return False

    nodes = []
    for group in partition(graph, is_candidate):
        members = [graph.nodes[position] for position in group.positions]
        if group.is_chosen:
            subgraph = _subgraph(graph, members, reads)
            attrs = {"engine": Engine(subgraph, target, shapes)}
            target.note(f"{_counted(members)} -> lite_engine on {target.place.name}")
            members = [Node("lite_engine", subgraph.inputs, tuple(subgraph.outputs), attrs)]
        nodes += members
    return rebuilt(graph, nodes=tuple(nodes))


def _subgraph(graph: Graph, members: list[Node], all_reads: Mapping[str, int]) -> Graph:
    """Its inputs are what it reads and does not make. Its outputs are what others read too."""
    reads = Counter(value for node in members for value in node.reads())
    made = {value for node in members for value in node.outputs if value}
    weights = {value: graph.weights[value] for value in reads if value in graph.weights}
    inputs = sorted(reads.keys() - made - weights.keys())
    outputs = {value: value for value in sorted(made) if all_reads[value] > reads[value]}
    return Graph(tuple(inputs), outputs, tuple(members), graph.types, tuple(weights), weights)


def _lacks(target: Target, graph: Graph, node: Node) -> str | None:
    """Masks and indices do not decide an op's dtype, so a float input decides if there is one."""
    if node.op not in OPS:  # it runs no kernel of its own
        return None
    values = [value for value in node.inputs if value] or node.outputs[:1]
    dtypes = [graph.types[value].dtype for value in values if value]
    return target.lacks(node.op, min(dtypes, key=lambda d: ("float" not in d, d == "bool")))


def _counted(nodes: Sequence[Node]) -> str:
    return nodes[0].op if len(nodes) == 1 else f"{len(nodes)} ops, {nodes[0].op} to {nodes[-1].op}"
