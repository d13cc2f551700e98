"""The bridge from tensors to dispatch, which every op crosses."""

from typing import Any

from paddle_ref.core.dtype import HALVES, DType, float32
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.dispatch.amp import Policy, amp_dtype, current_policy
from paddle_ref.dispatch.devices import current_place
from paddle_ref.dispatch.execute import run, write_back
from paddle_ref.dispatch.registry import OPS, Op
from paddle_ref.dispatch.transforms import unblocked
from paddle_ref.eager.autograd import record
from paddle_ref.eager.grad_mode import recording
from paddle_ref.eager.tensor import Tensor, refuse_non_tensor
from paddle_ref.kernels.define import GRADIENTS


def apply(name: str, *inputs: Tensor | None, **attrs: Any) -> Any:
    """Run an op, and record it if an input wants a gradient. Several results come as a list."""
    if policy := current_policy.get():
        inputs = _auto_cast(policy, OPS[name], inputs)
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


def apply_to_image(name: str, layout: Layout, x: Tensor, *rest: Any, **attrs: Any) -> Any:
    """Only here are an image's axes named. The tensors that users hold never carry a layout."""
    out = apply(name, as_image(x, layout), *rest, **attrs)
    first = out[0] if isinstance(out, list) else out
    if first._dense.layout != Layout.BLOCKED:  # which only a predictor's own values are
        first._dense = first._dense.read_as(Layout.ANY)
    return out


def as_image(x: Tensor, layout: Layout) -> Tensor:
    if (x._dense.layout, layout) == (Layout.BLOCKED, Layout.NCHW):
        return x
    return Tensor(unblocked(x._dense).read_as(layout), x._vertex)


def _auto_cast(policy: Policy, op: Op, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """The casts are ops like any other, so gradients flow back through them."""
    if op.is_view or op.name in ("cast", "assign", "set_value_with_tensor", "index_put"):
        return inputs
    dense = [tensor._dense if isinstance(tensor, Tensor) else None for tensor in inputs]
    dtype, cast = amp_dtype(policy, op, dense), list(inputs)
    for position, data in enumerate(dense):
        if data is None or data.dtype is dtype:
            continue
        if data.dtype in (*HALVES, float32) and not op.keeps_dtype(position):
            cast[position] = apply("cast", inputs[position], dtype=dtype)
            cast[position]._dense.layout = data.layout
    return tuple(cast)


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
                node.arguments[position] = run("assign", [saved], {})[0]
                node.in_place_counts[position] = 0
        x._vertex = result._vertex
        x._vertex.place = x.place
    write_back(x._dense, result._dense)
    x._dense.storage.in_place_ops += 1  # as in Paddle, an optimizer and set_value do not count
    return x
