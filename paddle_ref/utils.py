"""``paddle.utils``: a check that the installation can train."""

import os as _os
import subprocess as _subprocess
import sys as _sys
import tempfile as _tempfile

from paddle_ref.core.errors import Error as _Error
from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.dispatch import devices as _devices
from paddle_ref.distributed import mpi as _mpi

__all__ = ["run_check"]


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


__getattr__ = _missing_names(globals())
