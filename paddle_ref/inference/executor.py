"""Running a graph: call each op in turn, and let go of each value after its last use."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import on_place
from paddle_ref.dispatch.transforms import unblocked
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.graph import Computed, Graph, Node

# For tools that listen to kernels, and want to say which op of the model is running.
current_node: ContextVar[Node | None] = ContextVar("current_node", default=None)
# The ops that have no kernel, because the predictor runs them itself.
OWN_CALLS: dict[str, Callable[..., Any]] = {}


class Executor:
    """A graph whose weights are on one place. Any number of threads may run it at once."""

    def __init__(self, graph: Graph, place: Place) -> None:
        self.graph, self.place = graph, place
        self.weights = {name: upload(array, place) for name, array in graph.weights.items()}
        self._last_uses = last_uses(graph)

    def run(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        values = {**self.weights, **inputs}
        with on_place(self.place):
            for node, finished in zip(self.graph.nodes, self._last_uses, strict=True):
                values.update(run_node(node, values))
                for name in finished:
                    del values[name]
        outputs = self.graph.outputs.items()
        return {name: Tensor(unblocked(values[value]._dense)) for name, value in outputs}


def last_uses(graph: Graph) -> list[list[str]]:
    """For each node, the values that nothing needs once it has run."""
    needed_later, finished = set(graph.outputs.values()), []
    for node in reversed(graph.nodes):
        touched = {*node.reads(), *filter(None, node.outputs)}
        finished.append(list(touched - needed_later))
        needed_later |= touched
    return finished[::-1]


def run_node(node: Node, values: Mapping[str, Tensor]) -> dict[str, Tensor]:
    inputs = [None if name is None else values[name] for name in node.inputs]
    attrs = resolved_attrs(node, values)
    token = current_node.set(node)
    try:
        results = _call(node.op, inputs, **attrs)
    finally:
        current_node.reset(token)
    if isinstance(results, Tensor):
        return {node.outputs[0]: results} if node.outputs[0] else {}
    return {name: result for name, result in zip(node.outputs, results, strict=False) if name}


def _call(op: str, inputs: list[Any], /, on_host: bool = False, **attrs: Any) -> Any:
    if op in OWN_CALLS:
        return OWN_CALLS[op](*inputs, **attrs)
    return apply(op, *inputs, place=CPU, **attrs) if on_host else apply(op, *inputs, **attrs)


def resolved_attrs(node: Node, values: Mapping[str, Tensor]) -> Mapping[str, Any]:
    if not node.computed:
        return node.attrs
    return {name: _resolved(attr, values) for name, attr in node.attrs.items()}


def _resolved(attr: Any, values: Mapping[str, Tensor]) -> Any:
    """A computed attribute becomes a number or a list, and a computed entry a number."""
    if isinstance(attr, Computed):
        return values[attr.value].tolist()
    if type(attr) in (list, tuple):
        return [values[a.value].item() if isinstance(a, Computed) else a for a in attr]
    return attr
