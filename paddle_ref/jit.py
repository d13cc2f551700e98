"""``paddle.jit``. Converting to a static graph only changes speed, so code stays eager."""

from typing import Any

from paddle_ref.core.errors import missing_names as _missing_names

__all__ = ["to_static"]


def to_static(
    function: Any = None,
    input_spec: Any = None,
    build_strategy: Any = None,
    backend: Any = None,
    **kwargs: Any,
) -> Any:
    """The function or layer itself. Without one, a decorator that does the same."""
    return to_static if function is None else function


__getattr__ = _missing_names(globals())
