"""``paddle-ref train``: the loop over epochs and steps, and when it evaluates, saves and stops."""

import math
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.devices import current_place
from paddle_ref.dispatch.events import listen
from paddle_ref.distributed import barrier
from paddle_ref.tools.run.report import Recorder
from paddle_ref.tools.tables import counted
from paddle_ref.tools.trainer import checkpoints, evaluate, figures, results, session
from paddle_ref.tools.trainer.config import Config, required
from paddle_ref.tools.trainer.data import Batch, Part, log_headings, open_data
from paddle_ref.tools.trainer.learner import Learner
from paddle_ref.tools.trainer.models import build_model
from paddle_ref.tools.trainer.probe import judge_real_batch, probe
from paddle_ref.tools.trainer.weights import load_weights, starting_weights
from paddle_ref.tools.trainer.workers import deferring_interrupts, from_all, is_leader

INTERRUPTED = 130


def train(config: Config, synthetic: bool, max_steps: int | None) -> int:
    """Returns the exit status."""
    with session.session(config):
        training = Training(config, synthetic, max_steps)
        recorder = training.recorder
        with deferring_interrupts() as interrupts, listen(recorder):
            training.run(interrupts)
            reports = from_all(recorder.report("finished"))
        if is_leader():
            training.log(results.plot(training.history(), training.folder / "curves.png"))
            print(f"\n{results.kernel_table(reports, config.Arch)}")
    return INTERRUPTED if training.is_interrupted else 0


class Training:
    """A training run. The constructor checks everything that it can, and ``run`` then trains."""

    def __init__(self, config: Config, synthetic: bool, max_steps: int | None) -> None:
        self.config, self.max_steps = config, max_steps
        required(config.Loss.Train, "Loss.Train")
        required(config.Optimizer, "Optimizer")
        weights = starting_weights(config)
        self.model = build_model(config.Arch)
        parts: list[Part] = ["Train", "Eval"] if config.Global.eval_during_train else ["Train"]
        if "Eval" in parts:
            required(config.Metric.Eval or config.Loss.Eval, "Metric.Eval")
        self.data, *self.eval_data = open_data(config, parts, synthetic)
        for data in (self.data, *self.eval_data):
            probe(self.model, data, config.AMP.use_amp)

        resumes = config.Global.checkpoints
        is_rehearsal = synthetic or bool(max_steps and not resumes)
        self.folder = session.output_folder(config)
        if is_rehearsal and checkpoints.of_real_run(self.folder):
            self.folder /= "rehearsal"
        self.log = session.open_log(self.folder, "train")
        log_headings([self.data, *self.eval_data], self.log)
        if weights:
            load_weights(self.model, weights, on_skip=None if resumes else self.log)
            self.log(f"Loaded {weights}.")
        self.learner = Learner(config, self.model, self.data.steps, self.log)
        self.progress = checkpoints.Progress(steps_per_epoch=self.data.steps)
        if resumes:
            self._resume(checkpoints.prefix_of(resumes))
        self.progress.is_rehearsal = is_rehearsal
        self.steps_taken, self.is_interrupted = 0, False
        self.recorder = Recorder(current_place(), Path.cwd())
        self._announce_replacing()
        barrier()  # another worker may still be reading a draft
        if is_leader():
            checkpoints.tidy(self.folder)

    def _announce_replacing(self) -> None:
        earlier, resumes = checkpoints.of_real_run(self.folder), self.config.Global.checkpoints
        if resumes and checkpoints.prefix_of(resumes).parent.samefile(self.folder):
            # The run is the same. But an older checkpoint does not know of a later, better model.
            best = earlier.get("best_model")
            earlier = {"best_model": best} if best and best.metric > self.progress.metric else {}
        if earlier:
            self.log(
                f"This run will replace an earlier run's {' and '.join(earlier)} in {self.folder}. "
                "To keep runs apart, give each its own Global.output_dir."
            )

    def _resume(self, prefix: Path) -> None:
        self.progress = progress = self.learner.resume(prefix)
        if progress.step and progress.steps_per_epoch != self.data.steps:
            self.log("The batch or the data has changed, so the unfinished epoch starts again.")
            progress.step, progress.sums = 0, {}
        progress.steps_per_epoch = self.data.steps
        self.log(f"Resuming after {self._position()}.")

    def run(self, interrupts: Sequence[float]) -> None:
        epochs, progress = self.config.Global.epochs, self.progress
        self.log(
            f"Training {self.config.Arch.name} on {session.workers_title()}: {self.data.size:,} "
            f"{'images' if self.data.listed else 'random images'}, {counted(epochs, 'epoch')} "
            f"of {counted(self.data.steps, 'step')}."
        )
        if self.data.batch_size < (real := self.data.section.sampler.batch_size):
            self.log(
                f"To be quick, --synthetic cuts the batch of {real} to {self.data.batch_size}."
            )
        self.started = time.monotonic()
        while progress.epoch < epochs and not self._must_stop():
            for batch in self.data.batches(progress.epoch + 1, progress.step):
                self._step(batch, interrupts)
                if self._must_stop():
                    break
            if progress.step == self.data.steps and not self.is_interrupted:
                self._end_epoch(interrupts)
        if progress.epoch >= epochs:
            done = "Finished" if self.steps_taken else "Nothing is left of"
            self.log(f"{done} {counted(epochs, 'epoch')}. The checkpoints are in {self.folder}.")
            return
        if progress.step:
            self.learner.save(self.folder / "latest", progress)
            if self.eval_data and not self.is_interrupted:  # a rehearsal tries evaluation too
                self._evaluate(interrupts, max_steps=1)
        self.log(
            f"{'Interrupted' if self.is_interrupted else 'Reached --max-steps'} after "
            f"{self._position()}. Resume with -o Global.checkpoints={self.folder / 'latest'}"
        )

    def history(self) -> list[dict[str, float]]:
        """The metrics of the finished epochs, and of the finished steps of the current epoch."""
        progress = self.progress
        if not progress.step:
            return progress.history
        unfinished = {"epoch": progress.epoch + progress.step / self.data.steps}
        return [*progress.history, unfinished | figures.means(progress.sums)]

    def _must_stop(self) -> bool:
        return self.is_interrupted or self.steps_taken == self.max_steps

    def _position(self) -> str:
        return f"{counted(self.progress.epoch, 'epoch')} and {counted(self.progress.step, 'step')}"

    def _step(self, batch: Batch, interrupts: Sequence[float]) -> None:
        progress = self.progress
        sums = self.learner.step(batch, progress)
        # The workers agree here, so that Ctrl-C stops all of them after the same step.
        all_sums, all_interrupts = zip(*from_all((sums, bool(interrupts))), strict=True)
        sums, self.is_interrupted = figures.added(all_sums), any(all_interrupts)
        if math.isfinite(sums["loss"]):
            progress.sums = figures.added([progress.sums, sums])
        elif not self.learner.overflow:
            raise InvalidArgument(
                f"The loss is {sums['loss']} after {self._position()}, so nothing more is saved. "
                "Lower the learning rate in Optimizer.lr."
            )
        progress.step += 1
        self.steps_taken += 1
        if self.steps_taken == 1 or progress.step % self.config.Global.print_batch_step == 0:
            self._log_step(sums["images"])
        is_cut = self.data.batch_size < self.data.section.sampler.batch_size
        if (
            self.steps_taken == 1
            and is_cut
            and (text := judge_real_batch(self.data, self.recorder.memory()))
        ):
            self.log(text)

    def _log_step(self, images: float) -> None:
        epochs, progress = self.config.Global.epochs, self.progress
        seconds = (time.monotonic() - self.started) / self.steps_taken
        left = timedelta(seconds=round(seconds * (epochs * self.data.steps - progress.steps_done)))
        self.log(
            f"[Train][Epoch {progress.epoch + 1}/{epochs}][Iter: {progress.step}/{self.data.steps}]"
            f" lr: {self.learner.optimizer.get_lr():.6f}, {figures.as_text(progress.sums)}, "
            f"ips: {images / seconds:.1f} images/s, eta: {left}"
        )

    def _end_epoch(self, interrupts: Sequence[float]) -> None:
        settings, progress = self.config.Global, self.progress
        epoch, scores, names = progress.epoch + 1, {}, []
        self.log(f"[Train][Epoch {epoch}/{settings.epochs}][Avg] {figures.as_text(progress.sums)}")
        if self.eval_data and (epoch % settings.eval_interval == 0 or epoch == settings.epochs):
            scores = self._evaluate(interrupts)
            if self.is_interrupted:  # the run that resumes starts with this evaluation
                return
            metric = next((v for name, v in scores.items() if name != "loss"), None)
            if metric is not None and metric > progress.metric:
                progress.metric = metric
                names.append("best_model")
        evaluated = {f"eval {name}": value for name, value in scores.items()}
        progress.history.append({"epoch": epoch} | figures.means(progress.sums) | evaluated)
        progress.epoch, progress.step, progress.sums = epoch, 0, {}
        if settings.save_interval and epoch % settings.save_interval == 0:
            names.append(f"epoch_{epoch}")
        for name in [*names, "latest"]:  # last, so that it never refers to a missing file
            self.learner.save(self.folder / name, progress)

    def _evaluate(
        self, interrupts: Sequence[float], max_steps: int | None = None
    ) -> dict[str, float]:
        self.learner.share_statistics()
        amp, [data] = self.config.AMP, self.eval_data
        uses_amp = amp.use_fp16_test or amp.level == "O2"
        sums = evaluate.score(
            self.config, self.model, data, self.log, uses_amp, max_steps, interrupts
        )
        self.is_interrupted = any(from_all(bool(interrupts)))
        if not self.is_interrupted:
            self.log(evaluate.summary(f"[Eval][Epoch {self.progress.epoch + 1}]", sums, data))
        return figures.means(sums)
