"""A model that is ready to run: read, checked, optimised, and put on its device."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from paddle_ref.core.place import CPU
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.hints import hinted
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference import threads
from paddle_ref.inference.config import GEMM_PRECISIONS, LITE_PASS, Config
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import shape_ranges
from paddle_ref.inference.passes import run_passes
from paddle_ref.inference.passes.target import Target, report
from paddle_ref.inference.planner import Planner


class PreparedModel:
    """What a predictor shares with its clones: the graph, its weights, and so their packs."""

    def __init__(self, config: Config) -> None:
        target = target_for(config)
        names = config.pass_builder().all_passes() if config.ir_optim() else []
        # With Lite, the predictor itself works on the host, and only its engines on the card.
        self.place = CPU if config.lite_engine_enabled() or LITE_PASS in names else target.place
        with _shielded():
            graph = run_passes(config._load(), target, names)
            self.executor = Executor(graph, self.place)
        self.graph = self.executor.graph = replace(graph, weights={})  # the device has them now
        self.threads = config._threads
        self.hint = {"arithmetic": "int8"} if config.onednn_int8_enabled() else {}
        self.collector = config._ranges_to_write and shape_ranges.Collector(config._ranges_to_write)
        path = config._ranges_to_read
        ranges = shape_ranges.ranges_of_inputs(path, graph) if path else {}
        self.ranges = {} if config.trt_allow_build_at_runtime() else ranges
        _tell(config, target)

    def run(self, inputs: Mapping[str, Tensor], planner: Planner) -> dict[str, Tensor]:
        for name, allowed in self.ranges.items():
            shape_ranges.require_in_range(name, tuple(inputs[name].shape), allowed)
        with _shielded(), threads.at_most(self.threads), hinted(**self.hint):
            outputs = planner.run(inputs)
        if self.collector:
            self.collector.add({name: tuple(value.shape) for name, value in inputs.items()})
        return outputs


def target_for(config: Config) -> Target:
    """Build the target from the config. This is how the card id reaches passes and engines."""
    arithmetic = GEMM_PRECISIONS[config.xpu_config().gemm_compute_precision]
    return Target(config._place(), config._ops_filter, arithmetic)


@contextmanager
def _shielded() -> Iterator[None]:
    """A caller that is in the middle of training must not change what a predictor computes."""
    token = current_policy.set(None)
    try:
        with no_grad(), hinted(in_predictor=True):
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
    if config.onednn_int8_enabled() and target.place != CPU:
        messages.append(f"int8 is for the CPU, so it has no effect on {target.place.name}.")
    for message in dict.fromkeys(messages):
        warnings.warn(message, stacklevel=5)
