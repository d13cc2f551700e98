"""Passes: small functions that turn a graph into a faster one with the same results."""

from collections.abc import Callable, Iterable

from paddle_ref.core.place import Place
from paddle_ref.inference.graph import Block, Graph
from paddle_ref.inference.passes import activation, cleaning, conv, excitation, fc, folding, lite
from paddle_ref.inference.passes.editor import rebuilt
from paddle_ref.inference.passes.target import Target
from paddle_ref.inference.passes.weightless import without_weights

Pass = Callable[[Graph, Target], Graph]

_IN_ORDER: list[Pass] = [
    cleaning.dead_code_elimination_pass,
    cleaning.identity_op_clean_pass,
    folding.constant_folding_pass,
    activation.sigmoid_elementmul_fuse_pass,
    conv.conv_bn_fuse_pass,
    conv.conv_transpose_bn_fuse_pass,
    conv.conv_bias_onednn_fuse_pass,
    conv.conv_transpose_bias_onednn_fuse_pass,
    conv.conv_elementwise_add_onednn_fuse_pass,
    activation.conv_activation_onednn_fuse_pass,
    fc.fc_fuse_pass,
    activation.fc_activation_fuse_pass,
    excitation.squeeze_excitation_fuse_pass,
]
DEFAULT_PASSES = tuple(function.__name__ for function in _IN_ORDER)
PASSES = {function.__name__: function for function in [*_IN_ORDER, lite.lite_subgraph_pass]}


def run_passes(graph: Graph, target: Target, names: Iterable[str] = DEFAULT_PASSES) -> Graph:
    """Apply the passes in order. The same list works for every device, because each pass asks the
    target which kernels it has.
    """
    for name in names:
        target.running = name
        graph = in_every_block(PASSES[name], graph, target)
    return graph


def in_every_block(a_pass: Pass, graph: Graph, target: Target) -> Graph:
    """To a pass, a block is a graph of its own. What the block reads from outside is an input."""
    graph = a_pass(graph, target)
    if not any(node.blocks for node in graph.nodes):
        return graph
    types, weights = graph.types, dict(graph.weights)

    def optimized(block: Block) -> Block:
        nonlocal types  # each block sees the names that earlier ones made up, and avoids them
        own = {name: weights[name] for name in block.captured if name in weights}
        inputs = (*block.inputs, *(name for name in block.captured if name not in own))
        outputs = {str(position): name for position, name in enumerate(block.outputs)}
        inner = Graph(inputs, outputs, block.nodes, types, tuple(own), own)
        inner = in_every_block(a_pass, inner, target)
        types = inner.types
        weights.update(inner.weights)
        return Block(block.inputs, inner.nodes, tuple(inner.outputs.values()))

    nodes = tuple(node.with_blocks(optimized) for node in graph.nodes)
    return rebuilt(graph, nodes=nodes, types=types, weights=weights)


def optimize(graph: Graph, place: Place) -> Graph:
    """The graph as a predictor with default settings would run it on ``place``.

    A graph that comes without weights gets the same ops, and still no weights.
    """
    if graph.weights:
        return run_passes(graph, Target(place))
    return without_weights(graph, lambda g: run_passes(g, Target(place, has_weights=False)))
