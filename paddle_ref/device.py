"""``paddle.device``: which devices there are, and which one is in use."""

import sys as _sys
from typing import Any

from paddle_ref.dispatch import devices as _devices
from paddle_ref.eager import places as _places
from paddle_ref.eager.places import get_device, set_device
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = [
    "get_all_custom_device_type",
    "get_available_device",
    "get_device",
    "is_compiled_with_cuda",
    "is_compiled_with_custom_device",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
    "set_device",
    "synchronize",
]


def get_available_device() -> list[str]:
    """Every visible card, emulated or not."""
    backends = [_devices.BACKENDS[name] for name in _offered() if name != "cpu"]
    return [f"{backend.name}:{i}" for backend in backends for i in range(len(backend.cards()))]


def get_all_custom_device_type() -> list[str]:
    """The devices that are plug-ins in Paddle, as the MLU is."""
    return [name for name in _offered() if name not in ("cpu", "gpu", "xpu")]


def _offered() -> list[str]:
    """A script for real Paddle sees a device profile only while that profile is the current device.

    Paddle's model suites take other paths as soon as they find that an NPU is installed.
    """
    backends = _devices.plain_backends()
    if _sys.modules.get("paddle") is not _sys.modules["paddle_ref"]:
        return list(backends)
    current = _devices.current_place().device
    return [name for name, each in backends.items() if name == current or not each._is_profile]


def is_compiled_with_cuda() -> bool:
    """Whether a device named ``gpu`` is registered, for example by a plug-in."""
    _devices.load_plugins()
    return "gpu" in _devices.BACKENDS


def is_compiled_with_rocm() -> bool:
    """Always False: there is no back end for AMD's GPUs."""
    return False


def is_compiled_with_xpu() -> bool:
    """Whether the device ``xpu`` is registered. An emulated one counts."""
    return "xpu" in _devices.BACKENDS


def is_compiled_with_custom_device(device_type: str) -> bool:
    """Whether a custom device of this type, such as ``"mlu"``, is registered."""
    return device_type in get_all_custom_device_type()


def synchronize(device: Any = None) -> None:
    """Every kernel has finished when its call returns, so this only checks the device's name."""
    _places.place_for(device)


__getattr__ = _missing_names(globals())
