"""The user's side of autograd: ``backward``, ``grad``, gradient hooks, and clearing gradients."""

import weakref
from collections.abc import Callable
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import listed, shape_of
from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.errors import InvalidArgument, Mismatch, NotFound
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager import autograd, second_order, tracing
from paddle_ref.eager.apply import apply_inner, launch
from paddle_ref.eager.grad_mode import enable_grad, no_grad
from paddle_ref.eager.tensor import Tensor, Vertex


def backward(x: Tensor, grad_tensor: Tensor | None = None, retain_graph: bool = False) -> None:
    """Add the gradient of ``x`` to the ``grad`` of each leaf that it was computed from."""
    backward_from([x], [grad_tensor], retain_graph)


def backward_from(tensors: Any, grad_tensors: Any = None, retain_graph: bool = False) -> None:
    """``backward`` from several tensors in one pass. Their gradients are added."""
    tensors, seeds = _tensors(tensors), []
    given = [None] * len(tensors) if grad_tensors is None else listed(grad_tensors)
    if len(given) != len(tensors):
        raise Mismatch(f"backward: {len(tensors)} tensors, but {len(given)} grad_tensors.")
    for x, grad in zip(tensors, given, strict=True):
        if grad is not None and shape_of("backward", grad) != x._dense.shape:
            raise InvalidArgument(
                f"backward: grad_tensor has the shape {grad.shape}, but the tensor {x.shape}."
            )
        if tracing.active and x._vertex is None and tracing.active.concerns(x):
            tracing.active.refuse("an exported model has no gradients, so it cannot call backward.")
        if x._vertex is not None and not x.stop_gradient:
            # The seed may end up as a leaf's `grad`, so it must not be the caller's own memory.
            seed = _filled(x, 1) if grad is None else apply_inner("assign", grad.detach())
            seeds.append((x._vertex, seed._dense))
    autograd.backward(seeds, retain_graph)


def clear_gradient(x: Tensor, set_to_zero: bool = True) -> None:
    """Set the tensor's gradient to zeros, or to ``None`` if ``set_to_zero`` is false."""
    vertex = x._vertex
    if vertex is None or vertex.grad is None:
        return
    if set_to_zero:
        with inner_steps():
            vertex.grad._dense = _filled(x, 0)._dense
        vertex.zeros = vertex.grad._dense.storage
    else:
        vertex.grad = None


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Any = None,
) -> list[Tensor | None]:
    """The gradients of ``outputs`` with respect to ``inputs``. No tensor's ``grad`` changes."""
    checks.left_at_default("grad", only_inputs=only_inputs)
    outputs, inputs = _tensors(outputs), _tensors(inputs)
    seeds = _seeds(outputs, grad_outputs)
    found: dict[Vertex | None, Any] = dict.fromkeys(tensor._own_vertex() for tensor in inputs)
    for out in outputs:
        if not out.is_leaf:
            autograd.saved_by(out._own_vertex().node)  # raises if the graph was freed
    barred = [] if no_grad_vars is None else _tensors(no_grad_vars)
    useful = _leading_to(found, outputs, {tensor._vertex for tensor in barred})

    def step(node: autograd.Node, grads: dict[int, Tensor]) -> list[tuple[Any, Tensor]]:
        if not useful.intersection(node.sources):
            return []
        if create_graph:
            return second_order.differentiate(node, grads, useful)
        dense = {position: grad._dense for position, grad in grads.items()}
        results = autograd.differentiate(node, dense, bool(retain_graph))
        return [(source, Tensor(grad)) for source, grad in results if grad and source in useful]

    def add(vertex: Vertex, earlier: Tensor | None, grad: Tensor) -> Tensor:
        grad = grad.to(vertex.place, vertex.dtype)
        return grad if earlier is None else earlier + grad

    def complete(vertex: Vertex, grad: Tensor) -> Tensor:
        if vertex in found:
            found[vertex] = grad
        return grad

    roots = [(out._own_vertex(), seed) for out, seed in zip(outputs, seeds, strict=True)]
    with enable_grad() if create_graph else no_grad():
        autograd.propagate(roots, step, add, complete)
    grads = [found[tensor._vertex] for tensor in inputs]
    unused = [position for position, grad in enumerate(grads) if grad is None]
    if unused and not allow_unused:
        raise InvalidArgument(
            f"grad: no output depends on input {unused[0]}. Pass allow_unused=True."
        )
    return [grad if grad is None or create_graph else grad.detach() for grad in grads]


def _seeds(outputs: list[Tensor], grad_outputs: Any) -> list[Tensor]:
    """The gradient that each output starts with: a copy of the one given, or ones."""
    given = [None] * len(outputs) if grad_outputs is None else listed(grad_outputs)
    if len(given) != len(outputs):
        raise InvalidArgument(f"grad: {len(outputs)} outputs, but {len(given)} grad_outputs.")
    seeds = []
    for out, seed in zip(outputs, given, strict=True):
        if seed is not None:
            checks.require_shape("grad", "grad_outputs", seed, out._dense.shape)
        seeds.append(_filled(out, 1) if seed is None else apply_inner("assign", seed))
    return seeds


def _filled(like: Tensor, value: int) -> Tensor:
    return launch(
        "full", [], {"shape": like._dense.shape, "value": value, "dtype": like.dtype}, like.place
    )


def _leading_to(goals: Any, outputs: list[Tensor], barred: set[Any]) -> set[Vertex]:
    """The vertices through which a gradient can reach one of ``goals``."""
    seen, pending = set(), [out._vertex for out in outputs]
    while pending:
        if (vertex := pending.pop()) and vertex not in seen and vertex not in barred:
            seen.add(vertex)
            pending += vertex.node.sources if vertex.node else []
    useful: set[Vertex] = set()
    for vertex in sorted(seen, key=lambda vertex: vertex.node.time if vertex.node else -1):
        if vertex in goals or (vertex.node and useful.intersection(vertex.node.sources)):
            useful.add(vertex)
    return useful


def _tensors(given: Any) -> list[Tensor]:
    tensors = listed(given)
    for tensor in tensors:
        shape_of("grad", tensor)
    return tensors


class GradientHook:
    """A function that sees a tensor's gradient, and may return another, until it is removed."""

    def __init__(self, x: Tensor, function: Callable[[Tensor], Tensor | None]) -> None:
        if x.stop_gradient:
            raise NotFound("register_hook: this tensor gets no gradient.")
        self._vertex, self._function = weakref.ref(x._own_vertex()), function
        x._own_vertex().hooks += (self,)

    def __call__(self, grad: DenseTensor) -> DenseTensor:
        changed = self._function(Tensor(grad))
        return grad if changed is None else changed._dense

    def remove(self) -> None:
        if vertex := self._vertex():
            vertex.hooks = tuple(hook for hook in vertex.hooks if hook is not self)
