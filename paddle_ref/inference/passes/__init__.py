"""Passes: small functions that turn a graph into a faster one with the same results."""

from collections.abc import Callable, Iterable

from paddle_ref.core.place import Place
from paddle_ref.inference.graph import Graph
from paddle_ref.inference.passes import activation, cleaning, conv, fc, folding
from paddle_ref.inference.passes.target import Target

Pass = Callable[[Graph, Target], Graph]

_IN_ORDER: list[Pass] = [
    cleaning.dead_code_elimination_pass,
    cleaning.identity_op_clean_pass,
    folding.constant_folding_pass,
    activation.sigmoid_elementmul_fuse_pass,
    conv.conv_bn_fuse_pass,
    conv.conv_transpose_bn_fuse_pass,
    conv.conv_bias_onednn_fuse_pass,
    conv.conv_elementwise_add_onednn_fuse_pass,
    activation.conv_activation_onednn_fuse_pass,
    fc.fc_fuse_pass,
    activation.fc_activation_fuse_pass,
]
PASSES = {function.__name__: function for function in _IN_ORDER}
DEFAULT_PASSES = tuple(PASSES)


def run_passes(graph: Graph, target: Target, names: Iterable[str] = DEFAULT_PASSES) -> Graph:
    """One list serves every place, since each pass asks the target what it has."""
    for name in names:
        target.running = name
        graph = PASSES[name](graph, target)
    return graph


def optimize(graph: Graph, place: Place) -> Graph:
    """The graph as a predictor with default settings would run it on ``place``."""
    return run_passes(graph, Target(place))
