"""Which weights a model starts from, and loading them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

import paddle_ref as paddle
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.nn import Layer
from paddle_ref.tools.trainer import checkpoints
from paddle_ref.tools.trainer.config import Config
from paddle_ref.tools.trainer.models import ZOO, short_name


def starting_weights(config: Config) -> Path | None:
    """The order of priority is a checkpoint, ``Global.pretrained_model``, ``Arch.pretrained``."""
    settings, arch = config.Global, config.Arch
    if settings.checkpoints:
        return checkpoints.file_of(checkpoints.prefix_of(settings.checkpoints), ".pdparams")
    key, wanted = "Global.pretrained_model", settings.pretrained_model
    if not wanted:
        if not arch.pretrained:
            return None
        key, wanted = "Arch.pretrained", None if arch.pretrained is True else str(arch.pretrained)
    if wanted and "://" not in wanted:
        return checkpoints.file_of(checkpoints.prefix_of(wanted), ".pdparams")
    name = wanted.rpartition("/")[2] if wanted else f"{short_name(arch)}_pretrained.pdparams"
    path = Path.home() / ".paddleclas" / "weights" / name
    if arch.name in ZOO and not wanted:
        path = Path.home() / ".cache" / "paddle" / "hapi" / "weights" / f"{arch.name}.pdparams"
    if not path.is_file():
        raise InvalidArgument(
            f"{key} asks for {path}, which is not there, and paddle_ref never downloads. Put the "
            f"file there, name another with -o {key}=FILE, or start from random weights with "
            f"-o {key}={'False' if key == 'Arch.pretrained' else 'null'}."
        )
    return path


def load_weights(model: Layer, path: Path, on_skip: Callable[[str], None] | None) -> None:
    """Load weights into the model. With ``on_skip``, a few weights that do not fit are skipped,
    such as a new head. Without it, all must fit.
    """
    given, own = paddle.load(str(path), return_numpy=True), model.state_dict()
    if not isinstance(given, dict):
        raise InvalidArgument(f"{path} does not hold a model's weights.")
    misfits = {}
    for key, tensor in own.items():
        if not isinstance(given.get(key), np.ndarray):
            misfits[key] = f"{key} is not in the file"
        elif (shape := list(given[key].shape)) != tensor.shape:
            misfits[key] = f"{key} is {shape} in the file and {tensor.shape} in the model"
    unused = [key for key, v in given.items() if key not in own and isinstance(v, np.ndarray)]
    faults = [*misfits.values(), *(f"{key} is not in the model" for key in unused)]
    listed = "; ".join(faults[:6]) + (f"; and {len(faults) - 6} more" if faults[6:] else "")
    if faults and (on_skip is None or len(misfits) > len(own) / 2):
        raise InvalidArgument(
            f"{path} does not fit the model: {listed}. Check Arch.name and Arch.class_num."
        )
    if faults and on_skip:
        on_skip(f"Not loaded: {listed}.")
    model.set_state_dict({key: own[key] if key in misfits else given[key] for key in own})
