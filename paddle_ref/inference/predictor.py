"""The predictor: the handles through which a prepared model is fed and read."""

from collections.abc import Mapping, Sequence
from typing import Any

from paddle_ref.core.errors import (
    InvalidArgument,
    InvalidType,
    NotFound,
    missing_api,
    printable,
    unknown,
)
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference import handles
from paddle_ref.inference.config import Config
from paddle_ref.inference.planner import Planner
from paddle_ref.inference.prepared import PreparedModel


class UnknownName(NotFound, ValueError):
    """No input or output has this name."""


class Predictor:
    """Runs a model. Give each thread its own, made by ``clone``."""

    def __init__(self, config: Config) -> None:
        if not isinstance(config, Config):
            raise InvalidType(f"A predictor is made from a Config, not {type(config).__name__}.")
        self._attach(PreparedModel(config))

    def _attach(self, model: PreparedModel) -> None:
        self._model, graph, place = model, model.graph, model.place
        self._planner = Planner(model.executor)
        self._inputs = {n: handles.Tensor(n, graph.types[n], place, True) for n in graph.inputs}
        self._outputs = {
            name: handles.Tensor(name, graph.types[value], place, False)
            for name, value in graph.outputs.items()
        }

    def get_input_names(self) -> list[str]:
        """The names of the model's inputs, in order."""
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        """The names of the model's outputs, in order."""
        return list(self._outputs)

    def get_input_handle(self, name: str) -> handles.Tensor:
        """The handle through which you set the input with this name before ``run``."""
        return _named("input", name, self._inputs)

    def get_output_handle(self, name: str) -> handles.Tensor:
        """The handle from which you read the output with this name after ``run``."""
        return _named("output", name, self._outputs)

    def run(self, inputs: Sequence[Tensor] | None = None) -> list[Tensor] | None:
        """Run on what the input handles hold. Or run on a list of tensors, and return one."""
        if inputs is not None:
            self._fill(inputs)
        for handle in self._outputs.values():  # a run that fails must not leave old results behind
            handle._hold(None)
        results = self._model.run(
            {name: handle._checked() for name, handle in self._inputs.items()}, self._planner
        )
        for name, handle in self._outputs.items():
            handle._hold(results[name])
        # A result may be a view of a weight or an input, so the caller gets copies.
        return None if inputs is None else [upload(r.numpy(), r.place) for r in results.values()]

    def clone(self) -> "Predictor":
        """A predictor with handles of its own, which shares the weights and their packs."""
        twin = object.__new__(Predictor)
        twin._attach(self._model)
        return twin

    def clear_intermediate_tensor(self) -> None:
        """Drop the plans of earlier runs, and the memory that they hold."""
        self._planner.forget()

    def try_shrink_memory(self) -> int:
        """The same, and return the number of bytes that were given back."""
        return self._planner.forget()

    def _fill(self, inputs: Sequence[Tensor]) -> None:
        if not isinstance(inputs, list | tuple):
            raise InvalidType(f"run takes a list of tensors, not {type(inputs).__name__}.")
        if len(inputs) != len(self._inputs):
            raise InvalidArgument(
                f"run was given {len(inputs)} tensors, but the inputs are {self.get_input_names()}."
            )
        for handle, tensor in zip(self._inputs.values(), inputs, strict=True):
            handle.share_external_data(tensor)

    def __getattr__(self, name: str) -> Any:
        raise missing_api("paddle.inference.Predictor", name, dir(Predictor))


class PredictorPool:
    """A predictor and its clones, one for each thread."""

    def __init__(self, config: Config, size: int = 1) -> None:
        if size < 1:
            raise InvalidArgument(f"A pool needs at least one predictor, and not {size}.")
        first = Predictor(config)
        self._predictors = [first, *(first.clone() for _ in range(size - 1))]

    def retrieve(self, index: int) -> Predictor:
        if not 0 <= index < len(self._predictors):
            raise InvalidArgument(
                f"This pool has {len(self._predictors)} predictors, so no {index}."
            )
        return self._predictors[index]


def create_predictor(config: Config) -> Predictor:
    """Check the model's files, run the passes, and put the weights on the device."""
    return Predictor(config)


def _named(kind: str, name: str, among: Mapping[str, handles.Tensor]) -> handles.Tensor:
    if name not in among:
        raise UnknownName(printable(unknown(kind, name, among)))
    return among[name]
