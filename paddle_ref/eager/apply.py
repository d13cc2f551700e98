"""The path from tensors to kernels, which both eager functions and the predictor use."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import HALVES, float32
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.dispatch.amp import Policy, amp_dtype, current_policy
from paddle_ref.dispatch.devices import current_place
from paddle_ref.dispatch.execute import run, write_back
from paddle_ref.dispatch.hints import current_hint, hinted, inner_steps
from paddle_ref.dispatch.registry import OPS
from paddle_ref.dispatch.transforms import unblocked
from paddle_ref.dispatch.variants import IN_INT8
from paddle_ref.eager import tracing
from paddle_ref.eager.autograd import record
from paddle_ref.eager.grad_mode import recording
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.define import GRADIENTS
from paddle_ref.kernels.lowering import Call, Operand, lowered

Inputs = Sequence[Tensor | None]


def apply(name: str, /, *inputs: Tensor | None, **attrs: Any) -> Any:
    """Run an op, given by phi's name and attributes. Several results come as a list."""
    if policy := current_policy.get():
        inputs = _auto_cast(policy, name, inputs)
    if tracing.active:
        return tracing.active.call(name, inputs, attrs, _call)
    return _call(name, inputs, attrs)


def apply_inner(name: str, /, *inputs: Tensor | None, **attrs: Any) -> Any:
    """Like ``apply``, for a step that Paddle performs without launching a kernel."""
    with inner_steps():
        return apply(name, *inputs, **attrs)


def create(name: str, place: Place | None = None, /, **attrs: Any) -> Tensor:
    """Run an op that has no inputs, by default on the current device."""
    return apply(name, place=place, **attrs)


def _call(name: str, inputs: Inputs, attrs: dict[str, Any]) -> Any:
    types: tuple[Any, ...] = ()
    for tensor in inputs:  # plain loops: a comprehension costs as much as a tiny kernel
        if isinstance(tensor, Tensor):
            types += ((tensor._dense.data.shape, tensor._dense.dtype),)
        else:
            types += (None if tensor is None else checks.tensor(name, tensor),)
    place = attrs.pop("place", None) if attrs else None
    answer = lowered(name, types, attrs)
    if type(answer) is Call:
        return _evaluated(answer, name, inputs)
    kernel_attrs, chosen, layout, images, only_on, kernel, gradient_of = answer
    if chosen is not None:
        place = only_on or (inputs[0].place if inputs and inputs[0] is not None else None)
        inputs = [_evaluated(part, name, inputs) for part in chosen]
    if layout is not Layout.ANY:
        return _launch_on_images(name, inputs, kernel_attrs, layout, images)
    return launch(kernel or name, inputs, kernel_attrs, place, gradient_of)


def _evaluated(part: Call | Operand | None, name: str, inputs: Inputs) -> Any:
    """An input of the op ``name``, or the result of a call that its lowering asks for."""
    if not isinstance(part, Call):
        return None if part is None else inputs[part.position]
    arguments = [t for each in part.inputs for t in checks.listed(_evaluated(each, name, inputs))]
    with inner_steps(part.op != name or current_hint.get().inner):
        return _call(part.op, arguments, dict(part.attrs))


def launch(
    name: str,
    inputs: Inputs,
    attrs: Mapping[str, Any],
    place: Place | None = None,
    gradient_of: str | None = None,
) -> Any:
    """Run a kernel with its own attributes, and record it if an input wants a gradient."""
    dense: list[Any] = []
    in_graph = False
    for tensor in inputs:
        dense.append(None if tensor is None else tensor._dense)
        in_graph = in_graph or (tensor is not None and tensor._vertex is not None)
    if in_graph and name in IN_INT8 and recording.get() and current_hint.get().arithmetic == "int8":
        warnings.warn(
            f"{name} needs a gradient, so it does not run in int8. Use no_grad().", stacklevel=2
        )
        with hinted(arithmetic="float32"):
            return launch(name, inputs, attrs, place, gradient_of)
    results = run(name, dense, attrs, None if dense else place or current_place()).copy()
    for position, result in enumerate(results):
        results[position] = result and Tensor(result)
    if in_graph and recording.get() and name in GRADIENTS:
        record(OPS[gradient_of or name], inputs, attrs, results)
    return results[0] if len(results) == 1 and not OPS[name].listed else results


def _launch_on_images(
    name: str, inputs: Inputs, attrs: Mapping[str, Any], layout: Layout, images: Sequence[int]
) -> Any:
    """Label the image inputs with their layout, launch, and remove the label from the result.

    The tensors that users hold never carry a layout.
    """
    named = [_as_image(x, layout) if i in images else x for i, x in enumerate(inputs)]
    out = launch(name, named, attrs)
    first = out[0] if isinstance(out, list) else out
    if first._dense.layout != Layout.BLOCKED:  # only a predictor's inner values are blocked
        first._dense = first._dense.read_as(Layout.ANY)
    return out


def _as_image(x: Tensor | None, layout: Layout) -> Tensor | None:
    if x is None or (x._dense.layout, layout) == (Layout.BLOCKED, Layout.NCHW):
        return x
    return Tensor(unblocked(x._dense).read_as(layout), x._vertex)


def _auto_cast(policy: Policy, name: str, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """The casts are ops like any other, so gradients flow back through them."""
    if not inputs or not (op := OPS[name]).auto_cast:
        return inputs
    dense = [tensor._dense if isinstance(tensor, Tensor) else None for tensor in inputs]
    dtype, cast = amp_dtype(policy, op, dense), list(inputs)
    for position, data in enumerate(dense):
        if data is None or data.dtype is dtype:
            continue
        if data.dtype in (*HALVES, float32) and not op.keeps_dtype(position):
            cast[position] = apply("cast", inputs[position], dtype=dtype)
    return tuple(cast)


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
    x._dense.storage.in_place_ops += 1  # as in Paddle, optimizers and set_value do not count
    return x
