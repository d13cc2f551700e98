"""Emulated cards that are data alone: the Ascend 910B, and those in ``PADDLE_REF_CARDS``."""

import functools
import os
import threading
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.devices import BACKENDS, FAMILIES, FINDERS, register_backend
from paddle_ref.profiles.card import ProfiledCard
from paddle_ref.profiles.format import read_profile

VARIABLE = "PADDLE_REF_CARDS"
_LOCK = threading.RLock()
SHIPPED = Path(__file__).with_name("npu.json")


def _find_cards() -> None:
    with _LOCK:  # two threads would otherwise both register the same profile
        _register_all()


def _register_all() -> None:
    _register(SHIPPED)
    if entries := list(
        filter(None, map(str.strip, os.environ.get(VARIABLE, "").split(os.pathsep)))
    ):
        paths = [Path(entry).expanduser().absolute() for entry in entries]
        for path in paths:
            _register(path)
        # The processes that we start may work in another folder.
        os.environ[VARIABLE] = os.pathsep.join(map(str, paths))


@functools.cache
def _register(path: Path) -> None:
    profile = read_profile(path)
    if profile.name in BACKENDS or profile.name in FAMILIES:
        raise InvalidArgument(
            f"The card profile {path} is named {profile.name}, as another device is. "
            'Change its "name".'
        )
    register_backend(ProfiledCard(profile))


FINDERS.append(_find_cards)
