"""Holding a graph against the table of ops, before anything runs."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.errors import Unimplemented
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import CALLS, Floats, Ints
from paddle_ref.inference.graph import Computed, Graph, Node

_DTYPES = {dtype.name for dtype in ALL_DTYPES}


def require_supported(graph: Graph, name: object = "The model") -> None:
    """Refuse a model that we cannot run, with everything that it lacks in one message."""
    sources = defaultdict(list)
    for node in graph.nodes:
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
    """What no exporter writes: an op that we know, with the wrong number or kind of arguments."""
    for node in graph.nodes:
        if node.op in CALLS and not any(_unsupported(graph, node)) and (fault := _fault(node)):
            return f"{node.op} ({node.source}) {fault}"
    return None


@functools.cache
def _signature(op: str) -> inspect.Signature:
    return inspect.signature(CALLS[op])


def _unsupported(graph: Graph, node: Node) -> Iterator[str]:
    if node.op not in CALLS:
        yield node.op
        return
    signature = _signature(node.op)
    for name, value in node.attrs.items():
        parameter = signature.parameters.get(name)
        is_known = parameter and parameter.kind is parameter.KEYWORD_ONLY
        choices = parameter and get_origin(parameter.annotation) is Literal and parameter.annotation
        if not is_known or (choices and value not in get_args(choices)):
            yield f"{node.op} with {name!r:.60} = {value!r:.60}"
    if signature.return_annotation is Tensor and len(node.outputs) > 1:
        yield f"{node.op} with its training results"
    if (type := graph.types.get(node.outputs[0] or "") if node.outputs else None) and (
        type.dtype not in _DTYPES
    ):
        yield f"{node.op} in {type.dtype!r:.30}"


def _fault(node: Node) -> str | None:
    signature = _signature(node.op)
    try:
        arguments = signature.bind(*node.inputs, **node.attrs).arguments
    except TypeError as error:
        return f"has the wrong arguments: {error}"
    for name, value in arguments.items():
        parameter = signature.parameters[name]
        each = value if parameter.kind is parameter.VAR_POSITIONAL else [value]
        if parameter.annotation is Tensor and None in each:
            return f"lacks its input {name}"
        if not _has_type(value, parameter.annotation):
            return f"has {value!r:.60} as its {name}"
    return None if node.outputs else "has no result"


def _has_type(value: Any, wanted: Any) -> bool:
    if isinstance(value, Computed):
        return True
    if wanted in (Ints, Floats):
        entries = value if isinstance(value, list | tuple) else [value]
        return all(_has_type(entry, *get_args(wanted)) for entry in entries)
    if wanted in (bool, int, float):
        return isinstance(value, int | wanted)
    return isinstance(value, str) if wanted is str else True
