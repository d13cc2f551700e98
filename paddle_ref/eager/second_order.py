"""Gradients that can be differentiated again, for ``grad(..., create_graph=True)``.

No second derivatives are written by hand. Instead, the NumPy source of the gradient kernel runs on
``Recorded`` arrays, so each of its steps is an ordinary op, and is recorded in the graph.
"""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from paddle_ref.core.dtype import HALVES, float32
from paddle_ref.core.errors import Unimplemented
from paddle_ref.core.layout import Layout
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.registry import KERNELS, OPS
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.autograd import Node, saved_by
from paddle_ref.eager.recorded_array import Recorded, as_tensor
from paddle_ref.eager.tensor import Tensor, Vertex
from paddle_ref.kernels.define import GRADIENTS


def differentiate(
    node: Node, grads: Mapping[int, Tensor], useful: Container[Any]
) -> list[tuple[Vertex | None, Tensor]]:
    """The gradients of those inputs of ``node`` that are ``useful``."""
    if node.written:
        pairs = zip(node.sources, node.written(grads), strict=True)
        return [(source, grad) for source, grad in pairs if source in useful]
    gradient, wanted = GRADIENTS[node.op.name], tuple(each in useful for each in node.sources)
    tensors = _arguments(node, grads)
    token = current_policy.set(None)  # as in any backward pass, `auto_cast` does not apply
    try:
        if gradient.first_order_only:
            raise Unimplemented("its gradient cannot be differentiated again")
        if gradient.is_call:
            results = [apply(gradient.op, *tensors, **node.attrs)] * len(node.sources)
        else:
            results = _run_source(node, tensors, wanted)
    except Unimplemented as why:
        message = f"create_graph=True is not implemented for {node.op.name}: {why}."
        raise Unimplemented(message) from None
    finally:
        current_policy.reset(token)
    return [pair for pair in zip(node.sources, results, strict=True) if pair[0] in useful]


def _arguments(node: Node, grads: Mapping[int, Tensor]) -> list[Any]:
    """What the gradient kernel takes, each tensor with the history that it had."""
    op, names = node.op, GRADIENTS[node.op.name].inputs
    varied = [name for name in op.inputs if name not in op.as_is]
    tensors = []
    for position, saved in enumerate(saved_by(node)):
        name, vertex = names[min(position, len(names) - 1)], None
        if isinstance(saved, int):
            tensors.append(grads[saved] if saved in grads else _blank(node, saved, grads))
            continue
        if name in varied:
            vertex = node.sources[varied.index(name) + position - names.index(name)]
        elif f"{name}_grad" in names and (result := node.results[op.outputs.index(name)]):
            vertex = result()
        tensors.append(saved and Tensor(saved.read_as(Layout.ANY), vertex))
    return tensors


def _blank(node: Node, position: int, grads: Mapping[int, Tensor]) -> Tensor | None:
    if not node.blanks:
        return None
    blank, place = node.blanks[position], next(iter(grads.values())).place
    return create("full", place, shape=blank.shape, value=0, dtype=blank.dtype)


def _run_source(node: Node, tensors: list[Any], wanted: tuple[bool, ...]) -> list[Any]:
    backward = OPS[GRADIENTS[node.op.name].op]
    attrs = node.attrs | ({"wanted": wanted} if "wanted" in backward.attrs else {})
    arrays: list[Any] = [None if tensor is None else _as_array(tensor) for tensor in tensors]
    is_nhwc = node.layout == Layout.NHWC  # a kernel's source takes its images as NCHW
    for position, saved in enumerate(saved_by(node) if is_nhwc else ()):
        if isinstance(saved, int) or (saved and saved.layout == Layout.NHWC):
            arrays[position] = np.moveaxis(arrays[position], -1, 1)
    for name, array in _recomputed(node, dict(zip(backward.inputs, arrays, strict=False))).items():
        arrays[backward.inputs.index(name)] = array
    answer = KERNELS[backward.name][-1].function(*arrays, **attrs)
    results = list(answer) if isinstance(answer, tuple) else [answer]
    if is_nhwc and wanted[0]:
        results[0] = np.moveaxis(results[0], 1, -1)
    return [
        as_tensor(result, result.dtype, source.place) if source and is_wanted else None
        for result, source, is_wanted in zip(results, node.sources, wanted, strict=True)
    ]


def _as_array(tensor: Tensor) -> Any:
    """Indices and masks have no gradient, so NumPy itself can work on them."""
    if tensor.dtype.kind != "float":
        return tensor.numpy()
    return Recorded(apply("cast", tensor, dtype=float32) if tensor.dtype in HALVES else tensor)


def _recomputed(node: Node, kept: dict[str, Any]) -> dict[str, Any]:
    """Recompute saved results that have no gradient of their own, such as the mean of a batch.

    They still depend on the first input, and a second derivative must see that. If that input was
    not saved, a tensor of zeros takes its place in the graph.

    Yet it depends on the first input. If that was not kept, zeros carry its history.
    """
    op, recompute = node.op, GRADIENTS[node.op.name].recompute
    for name in op.outputs:
        if isinstance(side := kept.get(name), Recorded) and f"{name}_grad" not in kept:
            if recompute is None:
                raise Unimplemented(f"its gradient reads its {name}, which has no gradient")
            if op.inputs[0] not in kept:
                zeros = side.filled(0, side.shape, side.dtype).tensor
                kept[op.inputs[0]] = Recorded(Tensor(zeros._dense, node.sources[0]))
            return recompute(**kept, **node.attrs)
    return {}
