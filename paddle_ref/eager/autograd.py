"""Reverse-mode differentiation. No op is special here: ``GRADIENTS`` says what each one needs."""

import heapq
import itertools
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.errors import BrokenGraph
from paddle_ref.core.layout import Layout
from paddle_ref.dispatch.events import working_on
from paddle_ref.dispatch.execute import run
from paddle_ref.dispatch.hints import Hint, current_hint, inner_steps
from paddle_ref.dispatch.key import KernelKey
from paddle_ref.dispatch.registry import Op
from paddle_ref.dispatch.transforms import copy_to, transform
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.tensor import Tensor, Vertex
from paddle_ref.kernels.define import GRADIENTS
from paddle_ref.kernels.lowering import Attrs, Operand, lowered

_clock = itertools.count()
# A listener may note here where an op was called, to find that again when its gradient runs.
last_origin: ContextVar[Any] = ContextVar("last_origin", default=None)


@dataclass(slots=True, eq=False)
class Node:
    """One recorded call of an op, with everything that is needed to compute its gradients."""

    op: Op
    # The gradient kernel's inputs. An integer i stands for the gradient of the op's result i.
    arguments: list[DenseTensor | int | None] | None
    in_place_counts: list[int | None]  # each argument's count of in-place ops when it was saved
    attrs: dict[str, Any]
    sources: list[Vertex | None]  # where each of the gradient kernel's results goes
    layout: Layout
    hint: Hint
    blanks: list[Operand] | None = None  # for a list of results: unused ones get zero gradients
    results: list[weakref.ref[Vertex] | None] = field(default_factory=list)  # for create_graph
    written: Callable[..., Any] | None = None  # for a PyLayer: the gradient that the user wrote
    time: int = field(default_factory=_clock.__next__)
    origin: Any = field(default_factory=last_origin.get)


def record(
    op: Op, inputs: Sequence[Tensor | None], attrs: Mapping[str, Any], results: Sequence[Any]
) -> None:
    """Link ``results`` to ``inputs``, keeping only the tensors that the gradient kernel names."""
    sources = [
        None if tensor is None or tensor.stop_gradient else tensor._vertex
        for position, tensor in enumerate(inputs)
        if op.input_name(position) not in op.as_is
    ]
    if not any(sources):
        return
    known: dict[str, Any] = {**attrs, "wanted": tuple(source is not None for source in sources)}
    groups: dict[str, list[Any]] = {name: [] for name in op.inputs}
    for position, tensor in enumerate(inputs):
        groups[op.input_name(position)].append(None if tensor is None else tensor._dense)
    for name, group in groups.items():
        if group[0] is not None:
            is_list = op.variadic and name == op.inputs[-1]
            known[f"{name}_shape"] = [t.shape for t in group] if is_list else group[0].shape
            known[f"{name}_dtype"] = group[0].dtype
    for position, (name, result) in enumerate(zip(op.outputs, results, strict=not op.listed)):
        groups[name] = [None if result is None else result._dense]
        groups[f"{name}_grad"] = list(range(len(results))) if op.listed else [position]

    gradient = GRADIENTS[op.name]
    arguments = [argument for name in gradient.inputs for argument in groups[name]]
    layout, hint = results[0]._dense.layout, current_hint.get()
    counts = _in_place_counts(arguments)
    own_attrs = Attrs(gradient.attrs(known)).of(getattr(attrs, "call", None))
    node = Node(op, arguments, counts, own_attrs, sources, layout, hint)
    if op.listed:
        node.blanks = [Operand(result._dense.shape, result.dtype) for result in results]
    for position, result in enumerate(results):
        if result is not None and result.dtype.kind == "float":
            result._vertex = Vertex(result.dtype, result.place, node, position)
        node.results.append(
            None if result is None or not result._vertex else weakref.ref(result._vertex)
        )


def propagate(
    seeds: Iterable[tuple[Vertex, Any]],
    step: Callable[[Node, dict[int, Any]], Iterable[tuple[Vertex | None, Any]]],
    add: Callable[[Vertex, Any, Any], Any],
    complete: Callable[[Vertex, Any], Any],
) -> None:
    """Send gradients backwards through the graph, visiting the newest node first.

    Every op that uses a result is newer than the node that produced it, so a node's gradients are
    complete by the time it is visited.
    """
    queue: list[tuple[int, Node]] = []
    arrived: dict[Node | None, dict[Vertex, Any]] = {None: {}}  # leaves have no node

    def send(pairs: Iterable[tuple[Vertex | None, Any]]) -> None:
        for vertex, grad in pairs:
            if vertex and grad is not None:
                if vertex.node not in arrived:
                    heapq.heappush(queue, (-vertex.node.time, vertex.node))
                sums = arrived.setdefault(vertex.node, {})
                sums[vertex] = add(vertex, sums.get(vertex), grad)

    send(seeds)
    while queue:
        _, node = heapq.heappop(queue)
        grads = {v.output: complete(v, grad) for v, grad in arrived.pop(node).items()}
        with working_on(node):
            pairs = step(node, grads)
        send(pairs)
        del grads, pairs  # so that each gradient is freed as soon as it has been used
    for leaf, grad in arrived[None].items():
        complete(leaf, grad)


def backward(seeds: Sequence[tuple[Vertex, DenseTensor]], retain_graph: bool) -> None:
    finishers: dict[Callable[[], None], None] = {}

    def complete(vertex: Vertex, grad: DenseTensor) -> DenseTensor:
        for hook in vertex.hooks:
            grad = hook(grad)
        if vertex.node is None or vertex.keeps_grad:
            accumulate(vertex, grad if vertex.node is None else copy_to(grad, grad.place))
        finishers.update(dict.fromkeys(vertex.after_backward))
        return grad

    propagate(seeds, partial(differentiate, retain_graph=retain_graph), add_up, complete)
    for finisher in finishers:
        finisher()


def add_up(vertex: Vertex, earlier: DenseTensor | None, grad: DenseTensor) -> DenseTensor:
    """Add ``grad`` to the sum so far, after giving it the place and the dtype of its tensor."""
    grad = transform(grad.read_as(Layout.ANY), KernelKey(vertex.place, vertex.dtype))
    return _sum(earlier, grad) if earlier else grad


def _sum(a: DenseTensor, b: DenseTensor) -> DenseTensor:
    """On its built-in devices, Paddle adds gradients without launching a kernel."""
    with inner_steps(a.place.device in ("cpu", "xpu")):
        return run("add", [a, b], {})[0]


def saved_by(node: Node) -> list[Any]:
    if node.arguments is None:
        raise BrokenGraph(
            f"backward has already freed what {node.op.name} saved. "
            "To go through a graph twice, pass retain_graph=True the first time."
        )
    if node.in_place_counts != _in_place_counts(node.arguments):
        raise BrokenGraph(
            f"The gradient of {node.op.name} needs a tensor that was since modified in place."
        )
    return node.arguments


def differentiate(
    node: Node, grads: Mapping[int, DenseTensor], retain_graph: bool
) -> Iterable[tuple[Vertex | None, DenseTensor]]:
    """Compute the gradients of a node's inputs from the gradients of its results.

    The kernel hint that applied to the forward op applies here too.
    """
    token, sources = current_hint.set(node.hint), node.sources
    try:
        results = _as_written(node, grads) if node.written else _by_kernel(node, grads)
    finally:
        current_hint.reset(token)
    if not retain_graph:
        node.arguments, node.sources, node.written = None, [], None
    return zip(sources, results, strict=True)


def _by_kernel(node: Node, grads: Mapping[int, DenseTensor]) -> list[Any]:
    saved, gradient = saved_by(node), GRADIENTS[node.op.name]
    tagged = {position: grad.read_as(node.layout) for position, grad in grads.items()}
    for position, blank in enumerate(node.blanks or ()):
        if position not in tagged:
            zeros = {"shape": blank.shape, "value": 0, "dtype": blank.dtype}
            (tagged[position],) = run("full", [], zeros, next(iter(grads.values())).place)
    inputs = [tagged.get(a) if isinstance(a, int) else a for a in saved]
    if not gradient.is_call:
        return run(gradient.op, inputs, node.attrs)
    attrs = _lowered(gradient.op, inputs, node.attrs)
    return [source and run(gradient.op, inputs, attrs)[0] for source in node.sources]


@no_grad
def _as_written(node: Node, grads: Mapping[int, DenseTensor]) -> list[Any]:
    assert node.written
    results = node.written({position: Tensor(grad) for position, grad in grads.items()})
    return [None if result is None else result._dense for result in results]


def _lowered(op: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Mapping[str, Any]:
    return lowered(op, tuple([(x.shape, x.dtype) for x in inputs]), attrs).attrs


def accumulate(vertex: Vertex, grad: DenseTensor) -> None:
    """Add to ``.grad``, unless that only holds the zeros that clearing left there."""
    if vertex.grad is None:
        vertex.grad = Tensor(grad)
        return
    held = vertex.grad._dense
    is_cleared = held.storage is vertex.zeros and held.storage.version == 0
    with inner_steps():  # Paddle launches no kernel for this, on any device
        vertex.grad._dense = grad if is_cleared else run("add", [held, grad], {})[0]


def _in_place_counts(arguments: Sequence[Any]) -> list[int | None]:
    return [a.storage.in_place_ops if isinstance(a, DenseTensor) else None for a in arguments]
