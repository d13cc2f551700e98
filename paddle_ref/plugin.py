"""The contract for packages that add a device, a kernel or a transform, or that listen.

List a function under the entry-point group ``paddle_ref.backends``. It is called once, before the
first tensor is made, and registers whatever the package brings.
"""

from paddle_ref.core.dtype import DType
from paddle_ref.core.errors import InvalidArgument, OutOfMemory, suggestion, unknown
from paddle_ref.dispatch.backend import Arithmetic, Backend, Card, Refused
from paddle_ref.dispatch.devices import register_backend
from paddle_ref.dispatch.events import (
    KernelEvent,
    PackEvent,
    StepEvent,
    TransformEvent,
    WriteEvent,
    listen,
)
from paddle_ref.dispatch.registry import OPS as _OPS
from paddle_ref.dispatch.registry import Kernel, register_kernel, registered_kernels
from paddle_ref.dispatch.transforms import register_transform

__all__ = [
    "Arithmetic",
    "Backend",
    "Card",
    "DType",
    "InvalidArgument",
    "Kernel",
    "KernelEvent",
    "OutOfMemory",
    "PackEvent",
    "Refused",
    "StepEvent",
    "TransformEvent",
    "WriteEvent",
    "listen",
    "op_names",
    "register_backend",
    "register_kernel",
    "register_transform",
    "registered_kernels",
    "suggestion",
    "unknown",
]


def op_names() -> list[str]:
    """The names of all ops, gradients included."""
    return sorted(_OPS)
