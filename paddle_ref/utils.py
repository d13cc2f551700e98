"""``paddle.utils``: checks of the installation."""

import importlib as _importlib
import os as _os
import re as _re
import subprocess as _subprocess
import sys as _sys
import tempfile as _tempfile
from types import ModuleType as _ModuleType

from paddle_ref.core.errors import Error as _Error
from paddle_ref.core.errors import InvalidArgument as _InvalidArgument
from paddle_ref.core.errors import InvalidType as _InvalidType
from paddle_ref.core.errors import NotFound as _NotFound
from paddle_ref.core.phi import PADDLE_VERSION as _PADDLE_VERSION
from paddle_ref.dispatch import devices as _devices
from paddle_ref.distributed import mpi as _mpi
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = ["require_version", "run_check", "try_import"]


class _CheckFailed(_Error, RuntimeError):
    """The installation cannot train."""


def run_check() -> None:
    """Train a small model on the current card, then on all visible ones, or in two CPU workers."""
    place = _devices.current_place()
    backend = _devices.BACKENDS[place.device]
    cards = [card.physical_id for card in backend.cards()]
    noun = f"{'emulated ' if backend.emulated else ''}{place.device.upper()}"
    noun += " worker" if place.is_cpu_place() else " card"
    _train(place.device, [cards[place.card]])
    print(f"paddle_ref works on 1 {noun}.")
    cards = [0, 1] if place.is_cpu_place() else cards
    if len(cards) > 1 and _mpi.find_mpiexec() is None:
        print(f"{len(cards)} {noun}s were not checked. {_mpi.HOW_TO_INSTALL}")
        print(f"paddle_ref is installed successfully, for 1 {noun}.")
        return
    if len(cards) > 1:
        _train(place.device, cards)
        print(f"paddle_ref works on {len(cards)} {noun}s.")
    print("paddle_ref is installed successfully!")


def _train(device: str, cards: list[int]) -> None:
    """In other processes, so that the caller's random numbers and layer names stay as they are."""
    ids = ",".join(map(str, cards))
    choice = f"--nproc_per_node={len(cards)}" if device == "cpu" else f"--devices={ids}"
    with _tempfile.TemporaryDirectory() as logs:
        launch = ["-m", "paddle_ref.distributed.launch", choice, "--log_dir", logs]
        done = _subprocess.run(
            [_sys.executable, *launch, "-m", "paddle_ref.distributed.self_check"],
            env=_os.environ | {"PADDLE_REF_DEVICE": device},
            stdout=_subprocess.PIPE,
            stderr=_subprocess.STDOUT,
            errors="replace",
        )
    if done.returncode:
        raise _CheckFailed(f"Training failed on {len(cards)} x {device}:\n{done.stdout.rstrip()}")


def try_import(module_name: str, err_msg: str | None = None) -> _ModuleType:
    """Import a module. If it is not installed, raise an error that says so."""
    try:
        return _importlib.import_module(module_name)
    except ImportError as error:
        raise ImportError(err_msg or f"{module_name} is needed here. Install it first.") from error


def require_version(min_version: str, max_version: str | None = None) -> None:
    """Raise unless the version of Paddle whose API we follow is within these two."""
    own, least = _as_numbers(_PADDLE_VERSION), _as_numbers(min_version)
    if not least <= own <= (own if max_version is None else _as_numbers(max_version)):
        wanted = (
            f"{min_version} or later" if max_version is None else f"{min_version} to {max_version}"
        )
        raise _NotFound(f"This needs Paddle {wanted}, but paddle_ref follows {_PADDLE_VERSION}.")


def _as_numbers(version: str) -> list[int]:
    if not isinstance(version, str):
        raise _InvalidType(f"require_version: a version is text, such as '2.6', not {version!r}.")
    if not _re.fullmatch(r"\d+(\.\d+){0,3}", version):
        raise _InvalidArgument(f"require_version: {version!r} is not a version such as '2.6.1'.")
    return [*map(int, version.split(".")), 0, 0, 0][:4]


__getattr__ = _missing_names(globals())
