"""``paddle-ref eval``, and the evaluation after an epoch."""

from collections.abc import Sequence
from itertools import islice

import paddle_ref as paddle
from paddle_ref.nn import Layer
from paddle_ref.tools.trainer import figures, session
from paddle_ref.tools.trainer.config import Config, required
from paddle_ref.tools.trainer.data import Data, log_headings, open_data
from paddle_ref.tools.trainer.probe import probe
from paddle_ref.tools.trainer.weights import starting_weights
from paddle_ref.tools.trainer.workers import from_all


def evaluate(config: Config, synthetic: bool, max_steps: int | None) -> None:
    with session.session(config):
        required(config.Metric.Eval or config.Loss.Eval, "Metric.Eval")
        model = session.trained_model(config, starting_weights(config), may_be_random=synthetic)
        [data] = open_data(config, ["Eval"], synthetic)
        probe(model, data, config.AMP.use_amp)
        log = session.open_log(session.output_folder(config), "eval")
        log_headings([data], log)
        log(f"Evaluating {config.Arch.name} on {session.workers_title()}.")
        sums = score(config, model, data, log, config.AMP.use_fp16_test, max_steps)
        log(summary("[Eval]", sums, data))


def score(
    config: Config,
    model: Layer,
    data: Data,
    log: session.Log,
    uses_amp: bool,
    max_steps: int | None = None,
    interrupts: Sequence[float] = (),
) -> dict[str, float]:
    """Evaluate the model, and return the metric sums of all workers. Each image counts once."""
    sums: dict[str, float] = {}
    model.eval()
    with paddle.no_grad(), session.casting(config, uses_amp):
        for step, batch in enumerate(islice(data.batches(), max_steps), 1):
            if interrupts:
                break
            sums = figures.added([sums, figures.measure(config, "Eval", model, batch)[1]])
            if step % config.Global.print_batch_step == 0:
                log(f"[Eval][Iter: {step}/{data.steps}] {figures.as_text(sums)}")
    return figures.added(from_all(sums))


def summary(title: str, sums: dict[str, float], data: Data) -> str:
    part = "" if sums["images"] == data.size else f" of {data.size:,}"
    images = f"{sums['images']:,.0f}{part} {'images' if data.listed else 'random images'}"
    return f"{title}[Avg] {figures.as_text(sums)} ({images})"
