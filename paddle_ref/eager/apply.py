"""The bridge from tensors to dispatch, which every op crosses."""

from typing import Any

from paddle_ref.core.dtype import DType
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import current_place
from paddle_ref.dispatch.execute import run, write_back
from paddle_ref.dispatch.registry import OPS
from paddle_ref.eager.autograd import record
from paddle_ref.eager.grad_mode import recording
from paddle_ref.eager.tensor import Tensor, refuse_non_tensor
from paddle_ref.kernels.define import GRADIENTS


def apply(name: str, *inputs: Tensor | None, **attrs: Any) -> Any:
    """Run an op, and record it if an input wants a gradient. Several results come as a list."""
    dense, in_graph = [], False
    for tensor in inputs:
        if isinstance(tensor, Tensor):
            dense.append(tensor._dense)
            in_graph = in_graph or tensor._vertex is not None
        elif tensor is None:
            dense.append(None)  # type: ignore[arg-type]
        else:
            refuse_non_tensor(name, tensor)
    results = run(name, dense, attrs).copy()
    for position, result in enumerate(results):
        results[position] = result and Tensor(result)
    if in_graph and recording.get() and name in GRADIENTS:
        record(OPS[name], inputs, attrs, results)
    return results[0] if len(results) == 1 else results


def create(name: str, dtype: DType, place: Place | None = None, **attrs: Any) -> Tensor:
    """Run an op that has no inputs, by default on the current device."""
    return Tensor(run(name, [], {**attrs, "dtype": dtype}, place or current_place())[0])


def overwrite(op: str, x: Tensor, result: Tensor) -> Tensor:
    """Finish an in-place op: ``x`` takes the values of ``result``, and its history."""
    if result.shape != x.shape or result.dtype is not x.dtype:
        raise InvalidArgument(
            f"{op}: the result, {result.dtype.name} {result.shape}, "
            f"does not fit into the tensor, {x.dtype.name} {x.shape}."
        )
    if recording.get() and x.is_leaf and not x.stop_gradient:
        raise InvalidArgument(
            f"{op}: a leaf that needs a gradient cannot be changed in place. "
            "Use set_value, or do it under no_grad()."
        )
    if result._vertex is not None:
        node = result._vertex.node
        for position, saved in enumerate(node.arguments):
            if getattr(saved, "storage", None) is x._dense.storage:  # about to be overwritten
                node.arguments[position], node.versions[position] = run("assign", [saved], {})[0], 0
        x._vertex = result._vertex
        x._vertex.place = x.place
    write_back(x._dense, result._dense)
    return x
