"""Checkpoints: three files with one prefix, which must always come from the same training step.

All three are first written as temporary files, called drafts. The last draft marks the set as
complete, and only then do the drafts replace the old files. If a run is killed between those
renames, the next run uses the remaining drafts.
"""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import paddle_ref as paddle
from paddle_ref.core.errors import Error, InvalidArgument
from paddle_ref.storing.files import remove_parts
from paddle_ref.tools.trainer.text import as_path

SUFFIXES = (".pdparams", ".pdopt", ".pdstates")


@dataclass
class Progress:
    """The content of a ``.pdstates`` file. PaddleClas writes only the first two fields."""

    epoch: int = 0  # how many are finished
    metric: float = -1.0  # the best evaluation so far
    step: int = 0  # how many steps of the next epoch are finished
    steps_per_epoch: int = 0
    sums: dict[str, float] = field(default_factory=dict)  # the figures of those steps
    history: list[dict[str, float]] = field(default_factory=list)  # one entry for each epoch
    scaler: dict[str, Any] = field(default_factory=dict)
    is_rehearsal: bool = False

    @property
    def steps_done(self) -> int:
        return self.epoch * self.steps_per_epoch + self.step


def save(prefix: Path, weights: Any, optimizer: Any, progress: Progress) -> None:
    _finish_renaming(prefix)
    try:
        for suffix, state in zip(SUFFIXES, (weights, optimizer, asdict(progress)), strict=True):
            paddle.save(state, str(_draft(prefix, suffix)))
    except (OSError, Error) as error:
        for suffix in reversed(SUFFIXES):
            _draft(prefix, suffix).unlink(missing_ok=True)
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InvalidArgument(
            f"Cannot write the checkpoint {prefix}: {cause}. The earlier ones are whole."
        ) from None
    _finish_renaming(prefix)


def prefix_of(text: str) -> Path:
    """The prefix of a checkpoint. The user may also give one of its files, or the folder that later
    PaddleClas releases write.
    """
    path = as_path(text)
    if (path / "model.pdparams").is_file() and not Path(f"{path}.pdparams").is_file():
        return path / "model"
    return path.with_suffix("") if path.suffix in SUFFIXES else path


def file_of(prefix: Path, suffix: str) -> Path:
    if _is_drafted(prefix) and _draft(prefix, suffix).exists():
        return _draft(prefix, suffix)
    path = Path(f"{prefix}{suffix}")
    if not path.is_file():
        folder = prefix if prefix.is_dir() else prefix.parent
        others = sorted(str(each.with_suffix("")) for each in folder.glob(f"*{suffix}"))
        raise InvalidArgument(
            f"There is no {path}." + (f" There are {', '.join(others[:8])}." if others else "")
        )
    return path


def read_progress(prefix: Path) -> Progress:
    path = file_of(prefix, ".pdstates")
    saved = paddle.load(str(path), return_numpy=True)
    if not isinstance(saved, dict) or not isinstance(saved.get("epoch"), int):
        raise InvalidArgument(f"{path} does not say at which epoch it was saved.")
    return Progress(**{key.name: saved[key.name] for key in fields(Progress) if key.name in saved})


def of_real_run(folder: Path) -> dict[str, Progress]:
    """Which of ``best_model`` and ``latest`` exist in the folder, and were not made by
    ``--synthetic``.
    """
    found = {}
    for name in ("best_model", "latest"):
        try:
            found[name] = read_progress(folder / name)
        except Error:
            if (folder / f"{name}.pdparams").exists():
                found[name] = Progress()
    return {name: progress for name, progress in found.items() if not progress.is_rehearsal}


def tidy(folder: Path) -> None:
    """Clean up after an interrupted save: install complete sets of drafts, and delete the rest."""
    remove_parts(folder)
    for suffix in SUFFIXES:
        for draft in list(folder.glob(f".*{suffix}.new")):
            _finish_renaming(folder / draft.name[1:].removesuffix(f"{suffix}.new"))
            draft.unlink(missing_ok=True)


def _draft(prefix: Path, suffix: str) -> Path:
    return prefix.parent / f".{prefix.name}{suffix}.new"


def _is_drafted(prefix: Path) -> bool:
    return _draft(prefix, SUFFIXES[-1]).exists()


def _finish_renaming(prefix: Path) -> None:
    for suffix in SUFFIXES if _is_drafted(prefix) else ():
        if _draft(prefix, suffix).exists():
            _draft(prefix, suffix).replace(f"{prefix}{suffix}")
