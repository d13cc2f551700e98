"""Finds where each op of a model would run. It uses dispatch's kernel selection, with
dtypes only.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import ALL_DTYPES, DTYPE_NAMED, DType
from paddle_ref.core.errors import Error
from paddle_ref.core.place import CPU, Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.hints import Hint
from paddle_ref.dispatch.registry import KERNELS, OPS, specified_layout
from paddle_ref.dispatch.selection import select
from paddle_ref.inference.control import OWN_CALLS
from paddle_ref.inference.formats.host import MEASURES, host_nodes
from paddle_ref.inference.graph import Graph, Node, walk
from paddle_ref.inference.passes import optimize
from paddle_ref.inference.support import is_supported
from paddle_ref.tools.answer import cure
from paddle_ref.tools.audit.sizes import Shapes, Sizes
from paddle_ref.tools.cards import any_dtype, refusal

# Paddle's executor does these itself, so no card's list has them. We cannot run them.
_CONTROL = """
    select_output stack_create tuple_push tuple_pop has_elements create_array_like memcpy memcpy_h2d
    memcpy_d2h shadow_feed print
"""
NO_KERNEL = frozenset([*OWN_CALLS, *_CONTROL.split(), *MEASURES])


class Copy(NamedTuple):
    to_host: bool
    nbytes: int | None  # None if it depends on a size that is not known


class Placed(NamedTuple):
    """One op, and where it would run."""

    node: Node
    dtype: str
    place: Place
    library: str | None  # None if paddle_ref has no kernel to run it with
    fallback: str | None
    rounding: str | None
    copies: list[Copy]
    not_known: str | None = None  # why the real card may or may not have the kernel
    cure: str | None = None
    is_stranded: bool = False  # it is on the host only because a fallback left its inputs there


@dataclass
class Audit:
    program: Path
    label: str  # the device as the user wrote it
    place: Place
    card: str
    graph: Graph  # after the passes that a predictor would run for this device
    inputs: Shapes
    ops: list[Placed]

    @property
    def is_emulated(self) -> bool:
        return BACKENDS[self.place.device].emulated

    def fallbacks(self) -> list[Placed]:
        return [op for op in self.ops if op.fallback]

    def not_known(self) -> list[Placed]:
        return [op for op in self.ops if op.not_known]


def audit_on(path: Path, program: Graph, card: Place, inputs: Shapes, label: str) -> Audit:
    graph = optimize(program, card)
    sizes, hosts, ops = Sizes(graph, inputs), host_nodes(graph), []
    on_host = {value for node in hosts for value in node.outputs}
    for node in walk(graph.nodes):
        if node.op in NO_KERNEL or node.blocks:
            continue
        is_stranded = node not in hosts and any(node.inputs) and on_host >= {*node.inputs} - {None}
        placed = _placed(graph, node, CPU if node in hosts or is_stranded else card)
        for value in filter(None, node.inputs):
            if (CPU if value in on_host else card) != placed.place:
                placed.copies.append(Copy(placed.place == CPU, sizes.of_value(value)))
        if placed.place != card:  # a predictor does not copy the results of a fallback back
            on_host.update(node.outputs)
        doubt = BACKENDS[placed.place.device].doubt(node.op)
        helps = cure(node.op, placed.dtype, placed.fallback, card, is_eager=False)
        ops.append(placed._replace(not_known=doubt, cure=helps, is_stranded=is_stranded))
    model = BACKENDS[card.device].cards()[card.card].model
    return Audit(path, label, card, model, graph, inputs, ops)


def _placed(graph: Graph, node: Node, home: Place) -> Placed:
    dtypes = [value and any_dtype(graph.types[value].dtype) for value in node.inputs]
    results = [any_dtype(graph.types[value].dtype) for value in node.outputs if value]
    present = [dtype for dtype in dtypes if dtype]
    if node.op in KERNELS and is_supported(graph, node) and set(present) <= set(ALL_DTYPES):
        tensors = [_stand_in(dtype, home) if dtype else None for dtype in dtypes]
        if tensors and tensors[0]:  # some ops take an image, and a layout never decides the place
            tensors[0].layout = specified_layout(node.op)
        try:
            choice = select(
                OPS[node.op], tensors, {"dtype": results[0]}, Hint(in_predictor=True), home
            )
        except Error:  # we have no kernel for these dtypes, but Paddle may
            pass
        else:
            place, dtype, _, library = choice.key
            rounding = _rounding(node.op, dtype, place)
            return Placed(node, dtype.name, place, library, choice.fallback, rounding, [])
    # Most of Paddle's ops are keyed by their first float input; indices and masks do not count.
    floats = [dtype for dtype in present if dtype.kind == "float"]
    dtype = [*floats, *present, *results, DTYPE_NAMED["float32"]][0]
    fallback = None if home == CPU else refusal(node.op, dtype, home)
    place = CPU if fallback else home
    return Placed(node, dtype.name, place, None, fallback, _rounding(node.op, dtype, place), [])


def _rounding(op: str, dtype: DType, place: Place) -> str | None:
    if dtype.name not in ("float16", "bfloat16", "float32"):
        return None
    arithmetic = BACKENDS[place.device].arithmetic(op, [np.empty((0, 0), dtype.numpy)] * 2)
    return arithmetic.name if arithmetic else None


def _stand_in(dtype: DType, place: Place) -> DenseTensor:
    return DenseTensor(np.empty(0, dtype.numpy), Storage(place))
