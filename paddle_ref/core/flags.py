"""Paddle's ``FLAGS_*`` switches. A value from ``set_flags`` overrides the environment."""

import difflib
import os
import warnings
from collections.abc import Mapping

from paddle_ref.core.errors import InvalidArgument, unknown

# None means "not set": the runtime then decides for itself.
DEFAULTS: dict[str, bool | None] = {
    "FLAGS_enable_api_kernel_fallback": True,
    "FLAGS_rnn_use_batch": None,
    "FLAGS_use_mkl_packed": None,
    "FLAGS_use_stride_kernel": True,
}

# These only tune real Paddle's speed or memory use. Scripts set them, so we accept them.
SPEED_HINTS: dict[str, object] = {
    "FLAGS_allocator_strategy": "auto_growth",
    "FLAGS_conv_workspace_size_limit": 512,
    "FLAGS_cudnn_batchnorm_spatial_persistent": False,
    "FLAGS_cudnn_deterministic": False,
    "FLAGS_cudnn_exhaustive_search": False,
    "FLAGS_eager_delete_tensor_gb": 0.0,
    "FLAGS_fraction_of_gpu_memory_to_use": 0.92,
    "FLAGS_max_inplace_grad_add": 0,
}

_TRUE = ("1", "true", "t", "yes", "y", "on")
_FALSE = ("0", "false", "f", "no", "n", "off")
_set_by_program: dict[str, object] = {}


def get(name: str) -> object:
    _check_name(name)
    if name in _set_by_program:
        return _set_by_program[name]
    if name in SPEED_HINTS:
        return SPEED_HINTS[name]
    in_environment = os.environ.get(name, "").strip()
    return _as_switch(name, in_environment) if in_environment else DEFAULTS[name]


def update(values: Mapping[str, object]) -> None:
    """Set all of ``values``, or none of them if one is invalid. ``None`` undoes a setting."""
    checked = {}
    for name, value in values.items():
        _check_name(name)
        if value is not None:
            checked[name] = value if name in SPEED_HINTS else _as_switch(name, value)
    for name in values:
        _set_by_program.pop(name, None)
    _set_by_program.update(checked)


def warn_of_typos() -> None:
    """Warn about an environment variable that looks like a misspelling of one of our flags.

    Other unknown flags give no warning, because real Paddle has hundreds that we do not use.
    """
    for name in os.environ:
        if name.startswith("FLAGS_") and name not in DEFAULTS:
            for near in difflib.get_close_matches(name, DEFAULTS, n=1, cutoff=0.9):
                warnings.warn(f"{name} is set, but unknown. Did you mean {near}?", stacklevel=2)


def _check_name(name: str) -> None:
    if name not in DEFAULTS and name not in SPEED_HINTS:
        raise InvalidArgument(unknown("flag", name, [*DEFAULTS, *SPEED_HINTS]))


def _as_switch(name: str, value: object) -> bool:
    text = str(value).lower()
    if text not in _TRUE + _FALSE:
        raise InvalidArgument(f"{name} must be true or false (1 or 0), but it is {value!r}.")
    return text in _TRUE
