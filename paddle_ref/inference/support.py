"""Checking a graph against the table of ops, before anything runs."""

import functools
import inspect
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from paddle_ref.core.dtype import DTYPE_NAMED, DType
from paddle_ref.core.errors import Unimplemented
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.control import OWN_CALLS, TensorArray
from paddle_ref.inference.graph import Computed, Graph, Node, walk
from paddle_ref.kernels.define import Array
from paddle_ref.kernels.lowering import CALLS, Floats, Ints, Operand
from paddle_ref.storing.tensor_file import MOST_AXES

MOST_ELEMENTS = 2**34  # in one result
BLOCKS = ("if", "while")  # the ops with blocks that the executor runs
_NAMED = (str, DType, DType | None)  # a file gives these as text


def require_supported(graph: Graph, name: object = "The model") -> None:
    """Refuse a model that we cannot run, with everything that it lacks in one message."""
    sources = defaultdict(list)
    for node in walk(graph.nodes):
        for what in _unsupported(graph, node):
            sources[what].append(node.source)
    if sources:
        lines = [f"  {what} (x{len(at)}, first at {at[0]})" for what, at in sorted(sources.items())]
        raise Unimplemented(
            f"{name} needs ops that paddle_ref does not implement:\n"
            + "\n".join(lines)
            + "\n`paddle-ref audit` can still say which of its ops a card has."
        )


def is_supported(graph: Graph, node: Node) -> bool:
    return not any(_unsupported(graph, node))


def damage_in(graph: Graph) -> str | None:
    """Find signs of a corrupt file: the wrong number or kind of arguments, or a huge result."""
    if any(list(_unsupported(graph, node)) for node in walk(graph.nodes)):
        return None  # it may be a newer Paddle's work, and require_supported will refuse it
    for node in walk(graph.nodes):
        if node.op in BLOCKS:
            fault = _wrong_blocks(node)
        else:
            fault = _wrong_arguments(node) or _wrong_results(graph, node)
        if fault:
            return f"{node.op} ({node.source}) {fault}"
    return None


@functools.cache
def _signature(op: str) -> inspect.Signature:
    return inspect.signature(CALLS.get(op) or OWN_CALLS[op])


def _attrs(node: Node) -> dict[str, Any]:
    return {name: value for name, value in node.attrs.items() if name != "on_host"}


def _unsupported(graph: Graph, node: Node) -> Iterator[str]:
    if node.op in BLOCKS:
        return
    if node.blocks or (node.op not in CALLS and node.op not in OWN_CALLS):
        yield node.op
        return
    signature = _signature(node.op)
    for name, value in _attrs(node).items():
        parameter = signature.parameters.get(name)
        is_known = parameter and parameter.kind is parameter.KEYWORD_ONLY
        choices = parameter and get_origin(parameter.annotation) is Literal and parameter.annotation
        # A predictor does not train, and with a seed we could not draw Paddle's numbers.
        is_refused = (name == "is_test" and not value) or (name == "seed" and value)
        if not is_known or is_refused or (choices and value not in get_args(choices)):
            yield f"{node.op} with {name!r:.60} = {value!r:.60}"
    op = OPS.get(node.op)
    if op and not op.listed and len(node.outputs) > 1 + len(set(op.outputs[1:]) - set(op.wide)):
        yield f"{node.op} with its training results"
    dtypes = [graph.types[value].dtype for value in node.outputs if value and value in graph.types]
    for dtype in {*dtypes, str(node.attrs.get("dtype", "undefined"))} - DTYPE_NAMED.keys():
        if not dtype.lower().startswith("undefined"):
            yield f"{node.op} in {dtype!r:.30}"


def _wrong_arguments(node: Node) -> str | None:
    signature = _signature(node.op)
    try:
        arguments = signature.bind(*node.inputs, **_attrs(node)).arguments
    except TypeError as error:
        return f"has the wrong arguments: {error}"
    for name, value in arguments.items():
        parameter = signature.parameters[name]
        each = value if parameter.kind is parameter.VAR_POSITIONAL else [value]
        if parameter.annotation in (Operand, Array, Tensor, TensorArray) and None in each:
            return f"lacks its input {name}"
        if not _has_type(value, parameter.annotation):
            return f"has {value!r:.60} as its {name}"
    return None


def _wrong_blocks(node: Node) -> str | None:
    counts = [(len(block.inputs), len(block.outputs)) for block in node.blocks]
    if node.op == "while":
        made = len(node.inputs) - 1
        fits = counts == [(made, made + 1)]
    else:
        made = counts[0][1] if counts else 0
        fits = len(node.inputs) == 1 and counts == [(0, made)] * 2
    if not fits or None in node.inputs or made < len(node.outputs):
        return "has blocks that do not fit its inputs and results"
    return None


def _wrong_results(graph: Graph, node: Node) -> str | None:
    if node.op == "assert":
        return None
    if not node.outputs or not node.outputs[0]:
        return "has no result"
    parts = node.attrs.get("num", node.attrs.get("sections"))
    count = len(parts) if isinstance(parts, list) else parts if isinstance(parts, int) else None
    if count is not None and count < len(node.outputs):
        return f"has {len(node.outputs)} results, but makes {count} parts"
    for shape in (graph.types[node.outputs[0]].shape, node.attrs.get("shape")):
        sizes = [size for size in shape or () if isinstance(size, int)]
        if len(sizes) > MOST_AXES or math.prod(max(size, 1) for size in sizes) > MOST_ELEMENTS:
            return f"claims a result of the shape {sizes!s:.100}, which is too large"
    return None


def _has_type(value: Any, wanted: Any) -> bool:
    if isinstance(value, Computed):
        return wanted not in _NAMED
    if wanted in (Ints, Floats):
        is_list = isinstance(value, list | tuple)
        return is_list and all(_has_type(entry, *get_args(wanted)) for entry in value)
    if wanted in (bool, int, float):
        return isinstance(value, int | wanted)
    return isinstance(value, str) if wanted in _NAMED else True
