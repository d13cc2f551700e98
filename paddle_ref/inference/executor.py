"""Running a graph: call each op in turn, and release each value after its last use."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from paddle_ref.core.errors import InvalidArgument, Unimplemented
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import on_place
from paddle_ref.dispatch.transforms import unblocked
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.control import OWN_CALLS, on_device
from paddle_ref.inference.graph import Block, Computed, Graph, Node

# For tools that listen to kernels, and want to say which op of the model is running.
current_node: ContextVar[Node | None] = ContextVar("current_node", default=None)


class Executor:
    """A graph whose weights are on one place. Any number of threads may run it at once."""

    def __init__(self, graph: Graph, place: Place) -> None:
        self.graph, self.place = graph, place
        self.weights = {name: upload(array, place) for name, array in graph.weights.items()}
        self.main = Block((), graph.nodes, tuple(graph.outputs.values()))

    def run(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        with on_place(self.place):
            results = run_block(self.main, [], {**self.weights, **inputs})
        return self.as_outputs(results)

    def as_outputs(self, results: Sequence[Any]) -> dict[str, Tensor]:
        outputs = dict(zip(self.graph.outputs, results, strict=True))
        if others := [name for name, result in outputs.items() if not isinstance(result, Tensor)]:
            raise Unimplemented(f"The output {others[0]!r} is a tensor array, or was not written.")
        return {name: Tensor(unblocked(result._dense)) for name, result in outputs.items()}


def run_block(block: Block, inputs: Sequence[Any], outer: Mapping[str, Any]) -> list[Any]:
    values = {name: outer[name] for name in block.captured}
    values.update(zip(block.inputs, inputs, strict=True))
    for node, finished in zip(block.nodes, block.last_uses, strict=True):
        values.update(run_node(node, values))
        for name in finished:
            del values[name]
    return [values[name] for name in block.outputs]


def run_node(node: Node, values: Mapping[str, Any]) -> dict[str, Any]:
    inputs = [None if name is None else values[name] for name in node.inputs]
    attrs = resolved_attrs(node, values)
    token = current_node.set(node)
    try:
        if node.blocks:
            results = _branch_or_loop(node, values, inputs)
        else:
            results = _call(node.op, inputs, **attrs)
    finally:
        current_node.reset(token)
    if isinstance(results, Tensor):
        return {node.outputs[0]: results} if node.outputs[0] else {}
    return {name: result for name, result in zip(node.outputs, results, strict=False) if name}


def _branch_or_loop(node: Node, outer: Mapping[str, Any], inputs: list[Any]) -> list[Any]:
    condition, *state = inputs
    if node.op == "if":
        state = run_block(node.blocks[0 if _is_true(condition) else 1], [], outer)
    else:
        while _is_true(condition):
            condition, *state = run_block(node.blocks[0], list(map(on_device, state)), outer)
    return list(map(on_device, state))


def _is_true(condition: Any) -> bool:
    if not isinstance(condition, Tensor) or condition.size != 1:
        raise InvalidArgument("The condition of a branch or a loop must be a tensor of one value.")
    return bool(condition.item())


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
