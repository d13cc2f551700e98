"""The size of each value of a graph, without computing any.

A file leaves the dynamic sizes open. So the ops are called on a device whose tensors have a shape
and no memory, and whose kernels only work out the shapes of their results.
"""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import Error, Unimplemented
from paddle_ref.core.place import CPU, Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.backend import Backend
from paddle_ref.dispatch.devices import BACKENDS, on_place, register_backend
from paddle_ref.dispatch.registry import CHOICES, Kernel, registered_kernels
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.support import is_supported
from paddle_ref.inference.executor import run_node
from paddle_ref.inference.graph import Graph, Node, Type
from paddle_ref.tools.audit.result_shapes import result_shapes

Shapes = dict[str, tuple[int, ...] | None]

HOLLOW = Place("hollow")
MOST_COMPUTED = 64  # arithmetic on shapes is really done, on tensors of at most so many elements
_ITEM_SIZES = {"complex64": 8, "complex128": 16}


def hollow(shape: Sequence[int], dtype: Any) -> np.ndarray:
    return np.broadcast_to(np.zeros((), dtype), tuple(shape))


class HollowBackend(Backend):
    name = HOLLOW.device

    def __init__(self) -> None:
        self.dtype: Any = None  # that of the op's first result, which the file does state
        self.results: dict[str, list[int]] = {}  # the bytes that each kernel last gave

    def upload(self, array: np.ndarray, card: int) -> np.ndarray:
        return hollow(array.shape, array.dtype)

    def download(self, data: Any) -> np.ndarray:
        raise Unimplemented("A size depends on the data.")

    def shares_memory(self, a: Any, b: Any) -> bool:
        return False

    def kernels(self, op: str) -> Sequence[Kernel]:
        return [kernel for kernel in registered_kernels(op, "cpu") if kernel.library == "plain"]

    def launch(
        self, kernel: Kernel, card: int, inputs: Sequence[Any], attrs: Mapping[str, Any]
    ) -> list[Any]:
        if kernel.is_view:
            return super().launch(kernel, card, inputs, attrs)
        results = result_shapes(kernel.op, inputs, attrs, self.dtype)
        arrays = [result and hollow(*result) for result in results]
        self.results[kernel.op] = [array.nbytes for array in arrays if array is not None]
        return arrays


class Sizes:
    """Sizes in bytes, or None where they cannot be known. They are worked out on first use."""

    def __init__(self, graph: Graph, inputs: Shapes) -> None:
        self.graph, self.inputs = graph, inputs

    def of_value(self, value: str) -> int | None:
        declared = _nbytes(self.graph.types[value])
        if declared is None and (tensor := self._called[0].get(value)) is not None:
            return tensor._dense.nbytes
        return declared

    def of_results(self, node: Node) -> Sequence[int | None]:
        """All that the op's kernel gives, whether the graph reads it or not."""
        if node in self._called[1]:
            return self._called[1][node]
        return [self.of_value(value) for value in node.outputs if value]

    @functools.cached_property
    def _called(self) -> tuple[dict[str, Tensor], dict[Node, list[int]]]:
        graph, results = self.graph, {}
        types = {**graph.types}
        types |= {name: Type(types[name].dtype, shape) for name, shape in self.inputs.items()}
        values = _declared([*graph.inputs, *graph.parameters], types)
        with _hollow_device() as backend, on_place(HOLLOW):
            for node in graph.nodes:
                values |= _declared(list(filter(None, node.outputs)), types)
                if is_supported(graph, node) and all(value in values for value in node.reads()):
                    # What cannot be worked out, for whatever reason, is reported as unknown.
                    with suppress(Error, ArithmeticError, LookupError, TypeError, ValueError):
                        values |= _call(node, values, types, backend)
                        if node.op in backend.results:
                            results[node] = backend.results[node.op]
        return values, results


def _call(
    node: Node, values: Mapping[str, Tensor], types: Mapping[str, Type], backend: HollowBackend
) -> dict[str, Tensor]:
    result = types[node.outputs[0] or ""]
    backend.dtype, backend.results = as_dtype(result.dtype).numpy, {}
    given = {value: values[value] for value in node.reads()}
    for value in filter(None, node.inputs):  # first without memory, since the result may be huge
        given[value] = _hollow_tensor(given[value].shape, given[value].dtype.numpy)
    attrs = {name: attr for name, attr in node.attrs.items() if name != "on_host"}
    found = run_node(Node(node.op, node.inputs, node.outputs, attrs), given)
    is_hosts = all(values[value].place == CPU for value in node.inputs if value)
    is_hosts &= any(node.inputs) or "on_host" in node.attrs
    is_small = all(tensor.size <= MOST_COMPUTED for tensor in found.values())
    return run_node(node, values) if is_hosts and is_small else found


def _declared(names: Sequence[str], types: Mapping[str, Type]) -> dict[str, Tensor]:
    """A tensor for each of these values whose shape the file gives in full."""
    tensors = {}
    for name in names:
        dtype, shape = types[name]
        with suppress(Error, ValueError):
            if shape is not None and -1 not in shape:
                tensors[name] = _hollow_tensor(shape, as_dtype(dtype).numpy)
    return tensors


def _hollow_tensor(shape: Sequence[int], dtype: Any) -> Tensor:
    return Tensor(DenseTensor(hollow(shape, dtype), Storage(HOLLOW)))


def _nbytes(kind: Type) -> int | None:
    if kind.shape is None or -1 in kind.shape:
        return None
    with suppress(Error):
        return math.prod(kind.shape) * (
            _ITEM_SIZES.get(kind.dtype) or as_dtype(kind.dtype).itemsize
        )
    return None


@contextmanager
def _hollow_device() -> Iterator[HollowBackend]:
    register_backend(backend := HollowBackend())
    try:
        yield backend
    finally:
        del BACKENDS[backend.name]
        CHOICES.clear()
