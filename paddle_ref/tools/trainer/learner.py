"""What a training step changes: the model, its optimizer and the loss scaler."""

from pathlib import Path

import paddle_ref as paddle
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.distributed import get_rank
from paddle_ref.nn import Layer
from paddle_ref.tools.trainer import checkpoints, figures, session
from paddle_ref.tools.trainer.checkpoints import Progress
from paddle_ref.tools.trainer.config import Config, required
from paddle_ref.tools.trainer.data import Batch, generator_for
from paddle_ref.tools.trainer.optimizers import Piecewise
from paddle_ref.tools.trainer.workers import is_leader


class Learner:
    def __init__(
        self, config: Config, model: Layer, steps_per_epoch: int, log: session.Log
    ) -> None:
        self.config, self.model, self.log = config, model, log
        recipe, amp = required(config.Optimizer, "Optimizer"), config.AMP
        rates = recipe.lr
        self.schedule = rates.scheduler(config.Global.epochs, steps_per_epoch)
        self.rate_is_by_epoch = rates.by_epoch
        if isinstance(rates, Piecewise) and rates.learning_rate:
            log(
                "As in PaddleClas, Piecewise starts at its learning_rate, "
                f"{rates.learning_rate:g}, and cuts it to a tenth every 30 epochs. To use "
                "decay_epochs and values instead, add -o Optimizer.lr.learning_rate=null."
            )
        self.optimizer = recipe.create(model, self.schedule)
        self.scaler = None
        if amp.use_amp:
            paddle.amp.decorate(model, self.optimizer, amp.level, amp.dtype, save_dtype="float32")
            self.scaler = paddle.amp.GradScaler(
                init_loss_scaling=amp.scale_loss,
                use_dynamic_loss_scaling=amp.use_dynamic_loss_scaling,
            )
        self.parallel = paddle.DataParallel(model)

    @property
    def overflow(self) -> str | None:
        """The op that overflowed, if the scaler skipped the last step."""
        return self.scaler.first_overflow if self.scaler else None

    def step(self, batch: Batch, progress: Progress) -> dict[str, float]:
        """Train on one batch, and return this worker's metric sums."""
        done = progress.steps_done
        rng = generator_for(self.config.Global.seed, "ops", done, get_rank())
        paddle.seed(int(rng.integers(2**62)))
        self.schedule.step(progress.epoch if self.rate_is_by_epoch else done)
        self.model.train()
        with session.casting(self.config, wanted=True):
            loss, sums = figures.measure(self.config, "Train", self.parallel, batch)
        if self.scaler is None:
            loss.backward()
            self.optimizer.step()
        else:
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
        if self.overflow:
            self.log(f"Skipped step {done + 1}: {self.overflow} overflowed first.")
        self.optimizer.clear_grad(set_to_zero=False)
        return sums

    def share_statistics(self) -> None:
        """Each worker has its own batch norm statistics. Give all workers the ones that
        are saved.
        """
        for tensor in [*self.model.parameters(), *self.model.buffers()]:
            if tensor.stop_gradient:
                paddle.distributed.broadcast(tensor, 0)

    def save(self, prefix: Path, progress: Progress) -> None:
        if is_leader():
            progress.scaler = self.scaler.state_dict() if self.scaler else {}
            checkpoints.save(prefix, self.model.state_dict(), self.optimizer.state_dict(), progress)

    def resume(self, prefix: Path) -> Progress:
        """Restore all but the weights, which are loaded before AMP casts them to low precision."""
        progress = checkpoints.read_progress(prefix)
        state = paddle.load(str(checkpoints.file_of(prefix, ".pdopt")))
        if not isinstance(state, dict):
            raise InvalidArgument(f"{prefix}.pdopt does not hold an optimizer's state.")
        # The rate follows from the config and the step, so an override of it takes effect.
        self.optimizer.set_state_dict(state | {"LR_Scheduler": self.schedule.state_dict()})
        if self.scaler and progress.scaler:
            self.scaler.load_state_dict(progress.scaler)
        return progress
