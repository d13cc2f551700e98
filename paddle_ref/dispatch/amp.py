"""Mixed precision: which dtype each op should run in, while ``auto_cast`` is on."""

from contextvars import ContextVar
from typing import NamedTuple

from paddle_ref.core.dtype import DType, float32
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.registry import KERNELS, Op
from paddle_ref.dispatch.selection import Inputs, home_place


class Policy(NamedTuple):
    dtype: DType
    white: frozenset[str]  # ops that benefit from low precision
    black: frozenset[str]  # ops that would lose too much accuracy in low precision
    others: str  # other ops: "promote" (follow the inputs), "narrow" (dtype) or "wide" (float32)


current_policy: ContextVar[Policy | None] = ContextVar("current_policy", default=None)


def amp_dtype(policy: Policy, op: Op, inputs: Inputs) -> DType:
    """The dtype to which the op's float inputs are cast."""
    if op.name in policy.black or _lacks_kernel(op, policy.dtype, home_place(op, inputs).device):
        return float32
    if op.name in policy.white or policy.others == "narrow":
        return policy.dtype
    has_wide = any(t and t.dtype is float32 and not op.keeps_dtype(i) for i, t in enumerate(inputs))
    return float32 if has_wide or policy.others == "wide" else policy.dtype


def _lacks_kernel(op: Op, dtype: DType, device: str) -> bool:
    """Whether the op must run in float32 because it has no kernel for ``dtype``.

    Paddle checks the XPU's kernel list, but not a plug-in's. On a plug-in device the op stays in
    low precision, and falls back to the CPU.
    """
    if device == "xpu" and BACKENDS[device].refusal(op.name, dtype):
        return True
    return op.name in KERNELS and not any(dtype in kernel.dtypes for kernel in KERNELS[op.name])
