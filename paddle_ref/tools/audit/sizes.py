"""Finds the size of each value of a graph, without running the graph.

A model file does not contain the dynamic sizes, so we derive them with the ops' shape rules. Only
the arithmetic on shapes is really computed.
"""

import functools
import math
from contextlib import suppress
from typing import Any

import numpy as np

from paddle_ref.core.dtype import DTYPE_NAMED, as_dtype
from paddle_ref.core.errors import Error
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import on_place
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.executor import resolved_attrs, run_node
from paddle_ref.inference.formats.host import MEASURES, host_nodes
from paddle_ref.inference.graph import Graph, Node, Type, walk
from paddle_ref.inference.support import is_supported
from paddle_ref.kernels.lowering import CALLS, Operand, lower, result_shapes
from paddle_ref.kernels.shapes import is_known

Shapes = dict[str, tuple[int, ...] | None]

MOST_COMPUTED = 64  # a tensor with more elements is data, not a shape
_ITEM_SIZES = {"complex64": 8, "complex128": 16}


class Sizes:
    """Sizes in bytes, or None where they cannot be known. They are worked out on first use."""

    def __init__(self, graph: Graph, inputs: Shapes) -> None:
        self.graph, self.inputs = graph, inputs
        self._computed: dict[str, Tensor] = {}

    def of_value(self, value: str) -> int | None:
        declared = _nbytes(self.graph.types[value])
        return _nbytes(self._types[value]) if declared is None else declared

    @functools.cached_property
    def _types(self) -> dict[str, Type]:
        types, on_host = dict(self.graph.types), host_nodes(self.graph)
        types |= {name: Type(types[name].dtype, shape) for name, shape in self.inputs.items()}
        for node in walk(self.graph.nodes):
            is_ordinary = node.op in CALLS and is_supported(self.graph, node)
            # What cannot be worked out, for whatever reason, is reported as unknown.
            with suppress(Error, ArithmeticError, LookupError, TypeError, ValueError):
                shapes = self._result_shapes(node, types) if is_ordinary else []
                for name, shape in zip(node.outputs, shapes, strict=False):
                    if name and is_known(*shape):
                        types[name] = types[name]._replace(shape=shape)
                if node in on_host and shapes and max(map(math.prod, shapes)) <= MOST_COMPUTED:
                    self._compute(node, types)
        return types

    def _result_shapes(self, node: Node, types: dict[str, Type]) -> list[Any]:
        operands = [_operand(types[value]) if value else None for value in node.inputs]
        attrs = {**resolved_attrs(node, self._computed)}
        attrs.pop("on_host", None)
        lower(node.op, operands, attrs)  # it raises if the op cannot take these shapes
        return result_shapes(node.op, operands, attrs) or []

    def _compute(self, node: Node, types: dict[str, Type]) -> None:
        values = self._computed
        if node.op in MEASURES:  # only the shape counts, so the tensor needs no memory
            x = _operand(types[name := str(node.inputs[0])])
            values = {name: upload(np.broadcast_to(np.zeros((), x.dtype.numpy), x.shape), CPU)}
        with on_place(CPU):
            self._computed |= run_node(node, values)


def _operand(kind: Type) -> Operand:
    if kind.shape is None or -1 in kind.shape:
        raise ValueError
    return Operand(kind.shape, as_dtype(kind.dtype))


def _nbytes(kind: Type) -> int | None:
    dtype = DTYPE_NAMED.get(kind.dtype)
    itemsize = dtype.itemsize if dtype else _ITEM_SIZES.get(kind.dtype)
    if kind.shape is None or -1 in kind.shape or not itemsize:
        return None
    return math.prod(kind.shape) * itemsize
