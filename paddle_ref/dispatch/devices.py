"""The known devices, the names that users give them, and the current one."""

import functools
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Backend
from paddle_ref.dispatch.registry import CHOICES

BACKENDS: dict[str, Backend] = {"cpu": Backend()}
# Devices named FAMILY:KIND, such as paddle:gpu. Each is made when somebody first names it.
FAMILIES: dict[str, Callable[[str], Backend]] = {}
FINDERS: list[Callable[[], None]] = []  # these register the devices that a setting names
_current: Place | None = None
_in_this_thread: ContextVar[Place | None] = ContextVar("place", default=None)


def register_backend(backend: Backend) -> None:
    """Make ``backend.name`` a device that users can choose."""
    BACKENDS[backend.name] = backend
    CHOICES.clear()


def load_plugins() -> None:
    _load_installed()
    for find in FINDERS:
        find()


@functools.cache
def _load_installed() -> None:
    """Call each function that an installed package lists under ``paddle_ref.backends``."""
    from importlib.metadata import entry_points

    for entry in entry_points(group="paddle_ref.backends"):
        try:
            loaded = entry.load()
            if callable(loaded):
                loaded()
        except Exception as error:  # one broken package must not take the other devices down
            warnings.warn(f"The plug-in {entry.name!r} failed to load: {error!r}", stacklevel=2)


def plain_backends() -> dict[str, Backend]:
    """The devices that exist by default. Those of a family exist only on request, so are
    omitted.
    """
    load_plugins()
    return {name: each for name, each in BACKENDS.items() if name.split(":")[0] not in FAMILIES}


def parse_place(device: object) -> Place:
    """Turn ``"xpu:1"``, ``"mlu"`` or a place into a place that exists."""
    load_plugins()
    text = device.name if isinstance(device, Place) else str(device)
    parts = re.fullmatch(r"(.+?)(?::(-?[0-9]{1,20}))?", text.strip().lower())
    if parts and parts[1] not in BACKENDS:
        family, _, kind = parts[1].partition(":")
        if family in FAMILIES:
            register_backend(FAMILIES[family](kind))
    if parts is None or parts[1] not in BACKENDS:
        choices = [*plain_backends(), *(f"{family}:DEVICE" for family in FAMILIES)]
        raise InvalidArgument(unknown("device", text, choices) + " Add :N to choose card N.")
    backend = BACKENDS[parts[1]]
    place = Place(backend.name, int(parts[2]) if parts[2] else backend.default_card())
    cards = backend.cards()
    if not 0 <= place.card < len(cards):
        mapping = [
            f"{Place(backend.name, i).name} is card {card.physical_id}"
            for i, card in enumerate(cards)
        ]
        raise InvalidArgument(
            f"There is no {place.device}:{place.card}. "
            f"Visible{' (emulated)' if backend.emulated else ''}: {', '.join(mapping) or 'none'}."
        )
    return place


def titled(place: Place) -> str:
    """The name of a place for use in messages. An emulated card is always marked as emulated."""
    return f"{place.name} (emulated)" if BACKENDS[place.device].emulated else place.name


def current_place() -> Place:
    """Where new tensors go."""
    global _current
    if place := _in_this_thread.get():
        return place
    if _current is None:
        _current = parse_place(os.environ.get("PADDLE_REF_DEVICE", "").strip() or CPU)
    return _current


@contextmanager
def on_place(place: Place) -> Iterator[None]:
    """Make ``place`` the default for new tensors inside the block, in this thread only."""
    token = _in_this_thread.set(place)
    try:
        yield
    finally:
        _in_this_thread.reset(token)


def set_current_place(place: Place | None) -> None:
    """Choose where new tensors go, and read the settings in the environment again."""
    global _current
    _current = place
    CHOICES.clear()
