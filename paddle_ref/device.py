"""``paddle.device``: which devices there are, and which one is in use."""

from typing import Any

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.dispatch import devices as _devices
from paddle_ref.eager import places as _places
from paddle_ref.eager.places import get_device, set_device

__all__ = [
    "get_all_custom_device_type",
    "get_available_device",
    "get_device",
    "is_compiled_with_cuda",
    "is_compiled_with_custom_device",
    "is_compiled_with_xpu",
    "set_device",
    "synchronize",
]


def get_available_device() -> list[str]:
    """Every visible card, emulated or not."""
    backends = [backend for name, backend in _devices.plain_backends().items() if name != "cpu"]
    return [f"{backend.name}:{i}" for backend in backends for i in range(len(backend.cards()))]


def get_all_custom_device_type() -> list[str]:
    """The devices that are plug-ins in Paddle, as the MLU is."""
    return [name for name in _devices.plain_backends() if name not in ("cpu", "gpu", "xpu")]


def is_compiled_with_cuda() -> bool:
    _devices.load_plugins()
    return "gpu" in _devices.BACKENDS


def is_compiled_with_xpu() -> bool:
    return "xpu" in _devices.BACKENDS


def is_compiled_with_custom_device(device_type: str) -> bool:
    return device_type in get_all_custom_device_type()


def synchronize(device: Any = None) -> None:
    """Every kernel has finished when its call returns, so this only checks the device's name."""
    _places.place_for(device)


__getattr__ = _missing_names(globals())
