"""What a program sets once: flags and the default dtype."""

from collections.abc import Iterable, Mapping
from typing import Any

from paddle_ref.core import flags as switches
from paddle_ref.core.dtype import DType, as_dtype, float32
from paddle_ref.core.errors import InvalidType
from paddle_ref.dispatch.registry import CHOICES
from paddle_ref.eager.places import set_device

_default_dtype = float32


def set_flags(flags: Mapping[str, object]) -> None:
    """Set ``FLAGS_*`` switches. These values override the environment variables."""
    if not isinstance(flags, Mapping):
        raise InvalidType(f"set_flags takes a dict of flags, not {type(flags).__name__}.")
    switches.update(flags)
    CHOICES.clear()


def get_flags(flags: str | Iterable[str]) -> dict[str, object]:
    """The current values of one ``FLAGS_*`` switch or several, as a dict by name."""
    return {name: switches.get(name) for name in ([flags] if isinstance(flags, str) else flags)}


def set_default_dtype(d: Any) -> None:
    """Choose the float dtype that new tensors and parameters get when no dtype is given."""
    global _default_dtype
    dtype = as_dtype(d)
    if dtype.kind != "float":
        raise InvalidType(f"The default dtype must be a float type, not {dtype.name}.")
    _default_dtype = dtype


def get_default_dtype() -> str:
    """The name of the default float dtype, which is ``"float32"`` until it is changed."""
    return _default_dtype.name


def in_dynamic_mode() -> bool:
    """Always True, because paddle_ref has only dynamic (eager) mode."""
    return True


def disable_static(place: Any = None) -> None:
    """There is only eager mode, so this does nothing but choose a device, if one is given."""
    if place is not None:
        set_device(place)


def dtype_or_default(dtype: Any) -> DType:
    return _default_dtype if dtype is None else as_dtype(dtype)
