"""Choosing a device, under Paddle's names."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import current_place, parse_place, set_current_place


class CPUPlace(Place):
    """The place of tensors that are in the host's memory."""

    def __new__(cls) -> Self:
        return super().__new__(cls, "cpu")

    def __reduce__(self) -> tuple[Any, ...]:
        return Place, tuple(self)


class CustomPlace(Place):
    """The place of one card of a custom device, such as ``CustomPlace("mlu", 0)``."""

    def __new__(cls, device_type: str, device_id: int = 0) -> Self:
        return super().__new__(cls, *place_for(Place(device_type, device_id)))


class XPUPlace(Place):
    """The place of the XPU card with this logical id."""

    def __new__(cls, device_id: int) -> Self:
        return super().__new__(cls, *place_for(Place("xpu", device_id)))

    __reduce__ = CPUPlace.__reduce__


class CUDAPlace(Place):
    """There is no such device here, but ``paddle-ref run`` redirects scripts that ask for one."""

    def __new__(cls, device_id: int) -> Self:
        return super().__new__(cls, *place_for(Place("gpu", device_id)))

    __reduce__ = CPUPlace.__reduce__


class _Pin(NamedTuple):
    place: Place
    on_override: Callable[[str], None]


_pin: _Pin | None = None


@contextmanager
def pinned(place: Place, on_override: Callable[[str], None]) -> Iterator[None]:
    """Use ``place`` instead of the devices that a script asks for, and report each replacement."""
    global _pin
    before = _pin
    _pin = _Pin(place, on_override)
    set_current_place(place)
    try:
        yield
    finally:
        _pin = before
        set_current_place(None)


def place_for(device: Any) -> Place:
    """The place that a user's device name stands for. ``None`` is the current one."""
    if device is None:
        return current_place()
    if _pin:
        name = _name(device)
        if re.sub(r":\d+$", "", name) not in (CPU.device, _pin.place.device):
            _pin.on_override(name)
            return _pin.place
        if name == _pin.place.device:  # the pinned kind, with no card named
            return _pin.place
    return parse_place(device)


def place_to_work_on(device: Any) -> Place:
    """Where a program or a predictor that asks for ``device`` runs. A pinned place always wins."""
    if _pin and _name(device) not in (_pin.place.name, _pin.place.device):
        _pin.on_override(_name(device))
    return _pin.place if _pin else parse_place(device)


def is_pinned() -> bool:
    return _pin is not None


def set_device(device: Any) -> Place:
    """Choose where new tensors go: ``cpu``, ``mlu``, ``xpu``, or one card, as in ``xpu:1``."""
    place = place_to_work_on(device)
    set_current_place(place)
    return place


def get_device(input: Any = None) -> Any:
    """The current device's name. Given a tensor, its card's id, or -1 on the CPU."""
    if input is None:
        return current_place().name
    return -1 if input.place == CPU else input.place.card


def _name(device: Any) -> str:
    return device.name if isinstance(device, Place) else str(device).strip().lower()
