"""Translates a kernel call to real Paddle: by phi's schema, or by hand for a few kernels."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from paddle_ref.bridge import by_schema
from paddle_ref.bridge.by_hand import BY_HAND
from paddle_ref.bridge.guards import GUARDS
from paddle_ref.bridge.program import Input, Step, as_tuple
from paddle_ref.core.dtype import from_numpy
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.registry import OPS
from paddle_ref.kernels.define import GRADIENTS


def named_inputs(
    op: str, arrays: Sequence[Any], download: Callable[[Any], np.ndarray]
) -> list[Any]:
    """Stand-ins for a call's arrays, under the names that they have in the program."""
    spec, inputs = OPS[op], []
    for position, array in enumerate(arrays):
        extra = position - len(spec.inputs) + 1
        name = spec.input_name(position) + (f"_{extra}" if spec.variadic and extra >= 0 else "")
        step = Input(name, functools.cache(functools.partial(download, array)))
        inputs.append(None if array is None else step.having(array.shape, from_numpy(array.dtype)))
    return inputs


def translate(op: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> tuple[Step | None, ...]:
    """Return the results of one kernel call as steps. Raises ``Refused`` if the call cannot be sent
    to Paddle.
    """
    for guard in GUARDS:
        if op in guard.ops and guard.applies(*inputs, **attrs):
            raise Refused(guard.reason)
    return _steps(op, inputs, attrs)


def _steps(op: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> tuple[Step | None, ...]:
    if op in BY_HAND and (steps := BY_HAND[op](*inputs, **attrs)):
        return as_tuple(steps)
    for forward, gradient in GRADIENTS.items():
        if gradient.op == op and not gradient.is_call:
            return by_schema.gradient(op, forward, inputs, attrs, _steps)
    return by_schema.forward(op, inputs, attrs)
