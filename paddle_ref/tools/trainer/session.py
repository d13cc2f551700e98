"""What the commands share: the device, the model with its weights, and the log."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paddle_ref as paddle
from paddle_ref.core.errors import InvalidArgument, OutOfMemory
from paddle_ref.dispatch.devices import current_place, titled
from paddle_ref.importing.alias import as_paddle
from paddle_ref.nn import Layer
from paddle_ref.tools.tables import counted
from paddle_ref.tools.trainer import models
from paddle_ref.tools.trainer.config import Config
from paddle_ref.tools.trainer.weights import load_weights
from paddle_ref.tools.trainer.workers import is_leader


@dataclass
class Log:
    """Writes to the terminal, and on rank 0 also to a file. On other ranks, the launcher sends the
    terminal output to their ``workerlog``.
    """

    path: Path | None

    def __call__(self, text: str) -> None:
        line = f"[{time.strftime('%Y/%m/%d %H:%M:%S')}] {text}"
        print(line, flush=True)
        try:
            if self.path and is_leader():
                with self.path.open("a", encoding="utf-8") as file:
                    print(line, file=file)
        except OSError as error:  # no reason to lose the training
            warn(f"{self.path} ends here: {error.strerror}.")
            self.path = None


def warn(text: str) -> None:
    print(f"paddle-ref: {text}", file=sys.stderr)


def output_folder(config: Config) -> Path:
    return config.Global.output_dir / models.short_name(config.Arch)


def open_log(folder: Path, command: str) -> Log:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{command}.log").open("a").close()
    except OSError as error:
        raise InvalidArgument(f"Cannot write into {folder}: {error.strerror}.") from None
    return Log(folder / f"{command}.log")


@contextmanager
def session(config: Config) -> Iterator[None]:
    """Choose the device, connect to the other workers, and explain errors raised in the block."""
    device = config.Global.device
    if device and device.lower() == "gpu" and not paddle.is_compiled_with_cuda():
        warn(
            f"Global.device is gpu, which paddle_ref lacks, so this runs on {place_title()}. "
            "Choose with -o Global.device=cpu, mlu or xpu."
        )
    elif device:
        paddle.set_device(device)
    paddle.distributed.init_parallel_env()
    paddle.seed(config.Global.seed)
    try:
        with as_paddle():
            yield
    except MemoryError as error:
        cause = str(error) if isinstance(error, OutOfMemory) else "The host is out of memory."
        hint = "" if "batch_size" in cause else " The batch is too large: lower its batch_size."
        raise OutOfMemory(cause + hint) from None
    except Exception as error:
        if fault := models.users_fault(error, config.Arch):
            raise fault from None
        raise


def place_title() -> str:
    return titled(current_place())


def workers_title() -> str:
    return f"{place_title()}, {counted(paddle.distributed.get_world_size(), 'worker')}"


def trained_model(config: Config, weights: Path | None, may_be_random: bool) -> Layer:
    if weights is None and not may_be_random:
        example = output_folder(config) / "best_model"
        raise InvalidArgument(f"Name the weights, as in -o Global.pretrained_model={example}.")
    model = models.build_model(config.Arch)
    if weights:
        load_weights(model, weights, on_skip=None)
    return model.eval()


def casting(config: Config, wanted: bool) -> AbstractContextManager[Any]:
    amp = config.AMP
    if not (amp.use_amp and wanted):
        return nullcontext()
    return paddle.amp.auto_cast(level=amp.level, dtype=amp.dtype, use_promote=amp.use_promote)
