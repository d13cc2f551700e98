"""``jit.load``: an exported model as a layer that can be called, but not trained."""

import os
from typing import Any

from paddle_ref.core.errors import InvalidArgument, Unimplemented
from paddle_ref.dispatch.devices import current_place
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import find_model, load_model
from paddle_ref.inference.graph import Graph
from paddle_ref.inference.handles import checked_input
from paddle_ref.inference.support import require_supported
from paddle_ref.nn.layer import Layer


class TranslatedLayer(Layer):
    """What ``load`` returns. It runs on the device that was current then."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.training = False
        self._executor = Executor(graph, current_place())

    def forward(self, *inputs: Any) -> Tensor | list[Tensor]:
        graph, place = self._executor.graph, self._executor.place
        if len(inputs) != len(graph.inputs):
            raise InvalidArgument(
                f"The model takes the inputs {', '.join(graph.inputs)}, but got {len(inputs)}."
            )
        tensors = [x if isinstance(x, Tensor) else to_tensor(x, place=place) for x in inputs]
        for name, tensor in zip(graph.inputs, tensors, strict=True):
            checked_input(name, graph.types[name], tensor)
        outputs = list(self._executor.run(dict(zip(graph.inputs, tensors, strict=True))).values())
        return outputs[0] if len(outputs) == 1 else outputs

    def train(self, mode: bool = True) -> Any:
        if mode:
            raise Unimplemented("paddle_ref does not implement training a model from jit.load.")
        return self


def load(path: str | os.PathLike[str], **configs: Any) -> TranslatedLayer:
    """Load what ``jit.save`` wrote, here or in Paddle. ``path`` is a prefix, a file or a folder."""
    if refused := [name for name in configs if configs[name] is not None]:
        raise Unimplemented(f"jit.load: paddle_ref does not implement the option {refused[0]}.")
    graph = load_model(*find_model(path))
    require_supported(graph)
    return TranslatedLayer(graph)
