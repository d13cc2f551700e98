"""Copying a state dict into a layer's tensors, and saying what does not fit."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from paddle_ref.core.dtype import bfloat16
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.tensor import Tensor


def load_into(
    own: Mapping[str, Tensor], given: Mapping[str, Any], strict: bool
) -> tuple[list[str], list[str]]:
    if not isinstance(given, Mapping):
        raise InvalidType(
            f"set_state_dict takes a dict, not {type(given).__name__}. Use load first."
        )
    fitting = {key for key in own if key in given and _shape(given[key]) == own[key].shape}
    missing = [key for key in own if key not in fitting]
    unused = [key for key in given if key not in fitting]
    loaded = {own[key] for key in fitting}  # a shared tensor needs only one of its names
    problems = [
        _problem(key, own, given) for key in missing if key in given or own[key] not in loaded
    ]
    if strict and (problems or unused):
        problems += [f"{key} is not in the layer." for key in unused if key not in own]
        raise InvalidArgument("The state dict does not fit:\n" + "\n".join(problems))
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    for key in fitting:
        value = given[key]
        if isinstance(value, np.ndarray) and value.dtype == np.uint16:  # Paddle's bfloat16
            value = value.view(bfloat16.numpy)
        with inner_steps():
            own[key].set_value(to_tensor(value, own[key].dtype, own[key].place))
    return missing, unused


def _shape(value: Any) -> list[int]:
    return list(value.shape if isinstance(value, Tensor) else np.shape(value))


def _problem(key: str, own: Mapping[str, Tensor], given: Mapping[str, Any]) -> str:
    if key in given:
        has, needs = _shape(given[key]), own[key].shape
        is_transposed = has == needs[::-1]
        hint = " Is it transposed? Paddle's linear weights are [in, out]." if is_transposed else ""
        return f"{key} was not loaded: it has the shape {has}, but the layer needs {needs}.{hint}"
    for other in (str(other) for other in given if other not in own):
        if other.endswith(f".{key}"):
            return (
                f"{key} was not loaded. Remove the prefix {other.removesuffix(key)!r} from {other}."
            )
        if key.endswith(f".{other}"):
            return f"{key} was not loaded. Add the prefix {key.removesuffix(other)!r} to {other}."
    return f"{key} was not loaded: the state dict lacks it."
