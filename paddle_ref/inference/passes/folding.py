"""Constant folding: what depends on no input is computed once, when the predictor is created."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from paddle_ref.core.errors import Error
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import on_place
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.ops.creation import upload
from paddle_ref.inference.executor import run_node
from paddle_ref.inference.graph import Computed, Graph, Node, Type
from paddle_ref.inference.passes.editor import rebuilt, with_computed
from paddle_ref.inference.passes.target import Target
from paddle_ref.inference.passes.weightless import foreseen
from paddle_ref.kernels.lowering import CALLS
from paddle_ref.kernels.seeds import is_random

# A few bytes of a file can ask for a huge constant. So folding may make as many values as the
# weights hold, and this many more.
SPARE_VALUES = 2**24


def constant_folding_pass(graph: Graph, target: Target) -> Graph:
    """Run each op that reads only constants, and keep its results as weights."""
    constants, types, kept = dict(graph.weights), dict(graph.types), []
    room = SPARE_VALUES + sum(weight.size for weight in constants.values())
    for node in graph.nodes:
        if target.has_weights:
            node = _with_constants_as_attributes(node, constants)
        is_constant = not is_random(node.op) and all(value in constants for value in node.reads())
        if not is_constant or node.op not in CALLS or node.attrs.get("on_host"):
            kept.append(node)  # as a weight, a constant for the host would go to the card
        elif _result_size(node, types, constants) > room - target.folded:
            target.leave([node], "its result is too large to keep, or of unknown size")
            kept.append(node)
        elif results := _results(node, constants) if target.has_weights else foreseen(node, types):
            for name, array in results.items():
                constants[name], types[name] = array, Type(array.dtype.name, array.shape)
                target.folded += array.size
            target.note(f"computed {node.op}")
        else:
            kept.append(node)
    return rebuilt(graph, nodes=tuple(kept), types=types, weights=constants)


def _results(node: Node, constants: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    inputs = {value: upload(constants[value], CPU) for value in node.reads()}
    try:
        with on_place(CPU):
            results = run_node(node, inputs)
    except Error:  # it may be in a branch that is never taken, so the error has to wait
        return {}
    return {name: tensor.numpy() for name, tensor in results.items()}


def _result_size(node: Node, types: Mapping[str, Type], constants: Mapping[str, Any]) -> float:
    if node.op in OPS and OPS[node.op].is_view:
        return constants[node.inputs[0] or ""].size
    shapes = [types[value].shape if value in types else None for value in node.outputs if value]
    return sum(math.inf if shape is None or -1 in shape else math.prod(shape) for shape in shapes)


def _with_constants_as_attributes(node: Node, constants: Mapping[str, np.ndarray]) -> Node:
    """A shape that was computed becomes a plain list, which need not be read from a card."""

    def known(attr: Computed, is_entry: bool) -> Any:
        if (array := constants.get(attr.value)) is None or (is_entry and array.size != 1):
            return attr
        return array.item() if is_entry else array.tolist()

    return with_computed(node, known) if node.computed else node
