"""The predictor: a model that is loaded, optimised and put on its device once, and run often."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from paddle_ref.core.errors import InvalidArgument, InvalidType, NotFound, missing_api, unknown
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference import handles, shape_ranges, threads
from paddle_ref.inference.config import LITE_PASS, Config
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats.files import printable
from paddle_ref.inference.passes import run_passes
from paddle_ref.inference.passes.target import Target, report
from paddle_ref.inference.xpu_config import GEMM_PRECISIONS


class UnknownName(NotFound, ValueError):
    """No input or output has this name."""


class Model:
    """What a predictor shares with its clones: the graph, its weights, and so their packs."""

    def __init__(self, config: Config) -> None:
        target = _target_for(config)
        names = config.pass_builder().all_passes() if config.ir_optim() else []
        # With Lite, the predictor itself works on the host, and only its engines on the card.
        self.place = CPU if config.lite_engine_enabled() or LITE_PASS in names else target.place
        with _shielded():
            graph = run_passes(config._load(), target, names)
            self.executor = Executor(graph, self.place)
        self.graph = self.executor.graph = replace(graph, weights={})  # the device has them now
        self.threads = config._threads
        self.collector = config._ranges_to_write and shape_ranges.Collector(config._ranges_to_write)
        path = config._ranges_to_read
        ranges = shape_ranges.ranges_of_inputs(path, graph) if path else {}
        self.ranges = {} if config.trt_allow_build_at_runtime() else ranges
        _tell(config, target)

    def run(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        for name, allowed in self.ranges.items():
            shape_ranges.require_in_range(name, tuple(inputs[name].shape), allowed)
        with _shielded(), threads.at_most(self.threads):
            outputs = self.executor.run(inputs)
        if self.collector:
            self.collector.add({name: tuple(value.shape) for name, value in inputs.items()})
        return outputs


class Predictor:
    """Runs a model. Give each thread its own, made by ``clone``."""

    def __init__(self, config: Config) -> None:
        if not isinstance(config, Config):
            raise InvalidType(f"A predictor is made from a Config, not {type(config).__name__}.")
        self._attach(Model(config))

    def _attach(self, model: Model) -> None:
        self._model, graph, place = model, model.graph, model.place
        self._inputs = {n: handles.Tensor(n, graph.types[n], place, True) for n in graph.inputs}
        self._outputs = {
            name: handles.Tensor(name, graph.types[value], place, False)
            for name, value in graph.outputs.items()
        }

    def get_input_names(self) -> list[str]:
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        return list(self._outputs)

    def get_input_handle(self, name: str) -> handles.Tensor:
        return _named("input", name, self._inputs)

    def get_output_handle(self, name: str) -> handles.Tensor:
        return _named("output", name, self._outputs)

    def run(self, inputs: Sequence[Tensor] | None = None) -> list[Tensor] | None:
        """Run on what the input handles hold. Or run on a list of tensors, and return one."""
        if inputs is not None:
            self._fill(inputs)
        for handle in self._outputs.values():  # a run that fails must not leave old results behind
            handle._hold(None)
        results = self._model.run(
            {name: handle._checked() for name, handle in self._inputs.items()}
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
        """There is nothing to clear: each value is freed after its last use."""

    def try_shrink_memory(self) -> int:
        """The bytes given back, which are always 0, for the same reason."""
        return 0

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


def _target_for(config: Config) -> Target:
    """This is the card's id on its way from the config to the passes, and so to every engine."""
    arithmetic = GEMM_PRECISIONS[config.xpu_config().gemm_compute_precision]
    return Target(config._place(), config._ops_filter, arithmetic)


@contextmanager
def _shielded() -> Iterator[None]:
    """A caller that is in the middle of training must not change what a predictor computes."""
    token = current_policy.set(None)
    try:
        with no_grad():
            yield
    finally:
        current_policy.reset(token)


def _tell(config: Config, target: Target) -> None:
    if config.pass_builder()._is_debugging:
        print(report(target.notes) or "No pass changed anything.")
    messages = [f"{note.pass_name} {note.text}." for note in target.notes if note.breaks_rule]
    messages = [] if config.glog_info_disabled() else messages
    uses_engines = config.ir_optim() and LITE_PASS in config.pass_builder().all_passes()
    if config.lite_engine_enabled() and target.place != CPU and not uses_engines:
        messages.append(f"{LITE_PASS} is off, so nothing runs on {target.place.name}.")
    if target.engine_arithmetic != "int16" and not config.lite_engine_enabled():
        messages.append("gemm_compute_precision has an effect only with enable_lite_engine.")
    for message in dict.fromkeys(messages):
        warnings.warn(message, stacklevel=5)


def _named(kind: str, name: str, among: Mapping[str, handles.Tensor]) -> handles.Tensor:
    if name not in among:
        raise UnknownName(printable(unknown(kind, name, among)))
    return among[name]
