"""``jit.load``: an exported model as a layer that can be called, but not trained."""

import functools
import glob
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from paddle_ref.core.errors import Error, InvalidArgument, Unimplemented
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
    """The layer that ``load`` returns. It runs on the device that was current when it was
    loaded.
    """

    def __init__(self, graph: Graph | None) -> None:
        super().__init__()
        self.training = False
        self._executor = Executor(graph, current_place()) if graph else None

    def forward(self, *inputs: Any) -> Tensor | list[Tensor]:
        if self._executor is None:
            raise Unimplemented("The model has no forward. Call one of its other methods.")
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
    methods = _methods_beside(Path(path))
    is_alone = methods and not any(
        Path(f"{path}{end}").exists() for end in ("", ".json", ".pdmodel")
    )
    layer = TranslatedLayer(None if is_alone else _graph_in(path))
    for name, prefix in methods.items():
        if not hasattr(layer, name):
            vars(layer)[name] = _method(prefix)
    return layer


def _graph_in(path: str | os.PathLike[str]) -> Graph:
    graph = load_model(*find_model(path))
    require_supported(graph)
    return graph


def _methods_beside(prefix: Path) -> dict[str, Path]:
    """As in Paddle, ``model.score.json`` holds the method ``score`` of ``model``."""
    files = sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}.*.json"))
    names = {file.stem.removeprefix(f"{prefix.name}."): file.with_suffix("") for file in files}
    return {name: each for name, each in names.items() if name.isidentifier()}


def _method(prefix: Path) -> Callable[..., Any]:
    """Load one method. The file may belong to another model, so an error in it is raised only when
    the method is called.
    """
    try:
        return TranslatedLayer(_graph_in(prefix)).forward
    except Error as error:
        return functools.partial(_fail, error)


def _fail(error: Error, *inputs: Any) -> NoReturn:
    raise error
