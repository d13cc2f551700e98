"""The one table: for each of our kernels, the call of real Paddle that stands for it.

An entry has its kernel's signature, and returns steps where the kernel returns arrays.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from paddle_ref.bridge.calls import elementwise, exported, images, moving, recurrent, training
from paddle_ref.bridge.guards import GUARDS
from paddle_ref.bridge.program import Input, Step, as_tuple, gradients, zeros
from paddle_ref.core.dtype import from_numpy
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.registry import OPS

_PARTS = (elementwise, exported, images, moving, recurrent, training)


def _by_autograd(name: str) -> Callable[..., Any]:
    """The gradient of a kernel that can be run again on what backward kept.

    Where only an input's shape was kept, the gradient does not depend on its values.
    """
    forward, backward = OPS[name], OPS[f"{name}_grad"]

    def call(*tensors: Any, wanted: Sequence[bool] | None = None, **attrs: Any) -> Any:
        kept = dict(zip(backward.inputs, tensors, strict=True))
        out_grad, varied = kept["out_grad"], [n for n in forward.inputs if n not in forward.as_is]
        inputs = [
            kept[n] if n in kept else zeros(attrs[f"{n}_shape"], out_grad.dtype) for n in varied
        ]

        def again(*leaves: Step) -> Any:
            given = kept | dict(zip(varied, leaves, strict=True))
            options = {key: attrs[key] for key in forward.attrs}
            return CALLS[name](*(given[n] for n in forward.inputs), **options)

        return gradients(again, inputs, [out_grad], wanted)

    return call


CALLS: dict[str, Callable[..., Any]] = {
    **{op: call for part in _PARTS for op, call in part.CALLS.items()},
    **{f"{op}_grad": _by_autograd(op) for part in _PARTS for op in part.BY_AUTOGRAD},
}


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
    """The results of one kernel call as steps, unless the call must not or cannot reach Paddle."""
    if op not in CALLS:
        raise Refused(f"no call of real Paddle is known for {op}")
    for guard in GUARDS:
        if op in guard.ops and guard.applies(*inputs, **attrs):
            raise Refused(guard.reason)
    return as_tuple(CALLS[op](*inputs, **attrs))
