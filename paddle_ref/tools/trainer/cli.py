"""The trainer's commands. Each loads its code only when it is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Exit, Option

if TYPE_CHECKING:
    from paddle_ref.tools.trainer.config import Config

trainer = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

ConfigFile = Annotated[Path, Option("-c", "--config", help="A PaddleClas config.")]
Overrides = Annotated[
    list[str] | None, Option("-o", "--override", help="KEY=VALUE, such as Global.device=mlu.")
]
Synthetic = Annotated[bool, Option("--synthetic", help="Use random images, and no data set.")]
MaxSteps = Annotated[int | None, Option(min=1, help="Stop after N batches.")]


@trainer.command()
def train(
    config: ConfigFile,
    overrides: Overrides = None,
    synthetic: Synthetic = False,
    max_steps: MaxSteps = None,
) -> None:
    """Train an image classifier, then print where each op ran."""
    from paddle_ref.tools.trainer import train as command

    with _loaded(config, overrides, "train") as loaded:
        raise Exit(command.train(loaded, synthetic, max_steps))


@trainer.command("eval")
def evaluate(
    config: ConfigFile,
    overrides: Overrides = None,
    synthetic: Synthetic = False,
    max_steps: MaxSteps = None,
) -> None:
    """Measure a trained classifier's loss and accuracy."""
    from paddle_ref.tools.trainer import evaluate as command

    with _loaded(config, overrides, "eval") as loaded:
        command.evaluate(loaded, synthetic, max_steps)


@trainer.command()
def export(config: ConfigFile, overrides: Overrides = None) -> None:
    """Save a trained classifier for Paddle's predictor, with a dynamic batch size."""
    from paddle_ref.tools.trainer import export as command

    with _loaded(config, overrides, "export") as loaded:
        command.export(loaded)


@trainer.command()
def infer(config: ConfigFile, overrides: Overrides = None) -> None:
    """Classify an image, or each in a folder."""
    from paddle_ref.tools.trainer import infer as command

    with _loaded(config, overrides, "infer") as loaded:
        raise Exit(command.infer(loaded))


@trainer.command()
def sample_data() -> None:
    """Write 1,797 images of digits, their label lists and a config into the folder digits."""
    from paddle_ref.tools.trainer.sample_data import write_digits

    print(write_digits())


@contextmanager
def _loaded(path: Path, overrides: list[str] | None, command: str) -> Iterator["Config"]:
    from paddle_ref.tools.trainer.config import load_config
    from paddle_ref.tools.trainer.config_file import naming_the_encoding
    from paddle_ref.tools.trainer.models import refuse_other_models

    with naming_the_encoding(path):
        refuse_other_models(path, overrides or [], command)
        yield load_config(path, overrides or [], command)
