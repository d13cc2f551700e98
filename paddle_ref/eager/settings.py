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
    """Set ``FLAGS_*`` switches. They win over the environment."""
    if not isinstance(flags, Mapping):
        raise InvalidType(f"set_flags takes a dict of flags, not {type(flags).__name__}.")
    switches.update(flags)
    CHOICES.clear()


def get_flags(flags: str | Iterable[str]) -> dict[str, object]:
    return {name: switches.get(name) for name in ([flags] if isinstance(flags, str) else flags)}


def set_default_dtype(d: Any) -> None:
    global _default_dtype
    dtype = as_dtype(d)
    if dtype.kind != "float":
        raise InvalidType(f"The default dtype must be a float type, not {dtype.name}.")
    _default_dtype = dtype


def get_default_dtype() -> str:
    return _default_dtype.name


def in_dynamic_mode() -> bool:
    """There is no other mode here."""
    return True


def disable_static(place: Any = None) -> None:
    if place is not None:
        set_device(place)


def dtype_or_default(dtype: Any) -> DType:
    return _default_dtype if dtype is None else as_dtype(dtype)
