"""``paddle.jit``: exporting a model by tracing it. Otherwise code stays eager."""

import functools as _functools
from typing import Any

from paddle_ref.core.errors import missing_names as _missing_names
from paddle_ref.jit.loading import TranslatedLayer, load
from paddle_ref.jit.saving import save
from paddle_ref.jit.specs import remember_spec as _remember_spec

__all__ = ["TranslatedLayer", "load", "save", "to_static"]


def to_static(
    function: Any = None,
    input_spec: Any = None,
    build_strategy: Any = None,
    backend: Any = None,
    **kwargs: Any,
) -> Any:
    """The function or layer itself, or else a decorator. ``input_spec`` is kept for ``save``."""
    if function is None:
        return _functools.partial(to_static, input_spec=input_spec)
    return _remember_spec(function, input_spec)


__getattr__ = _missing_names(globals())
