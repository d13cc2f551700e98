"""``paddle.jit``: export a model by tracing it. Outside an export, all code runs eagerly."""

import functools as _functools
from typing import Any

from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.jit.loading import TranslatedLayer, load
from paddle_ref.jit.saving import save
from paddle_ref.jit.specs import remember_spec as _remember_spec

__all__ = ["TranslatedLayer", "load", "not_to_static", "save", "to_static"]


def to_static(
    function: Any = None,
    input_spec: Any = None,
    build_strategy: Any = None,
    backend: Any = None,
    **kwargs: Any,
) -> Any:
    """Return the function or layer, which still runs eagerly, and remember ``input_spec`` for
    ``save``. It can also be used as a decorator.
    """
    if function is None:
        return _functools.partial(to_static, input_spec=input_spec)
    return _remember_spec(function, input_spec)


def not_to_static(func: Any = None) -> Any:
    """A decorator that changes nothing, since no source code is converted here."""
    return not_to_static if func is None else func


__getattr__ = _missing_names(globals())
