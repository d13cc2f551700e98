"""Kernels that may replace the chosen one: in int8 if a hint allows it, or for a large call.

They have a table of their own, so that a back end which borrows the CPU's kernels gets none.
"""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from paddle_ref.core.dtype import float32
from paddle_ref.dispatch.backend import Arithmetic
from paddle_ref.dispatch.registry import CHOICES, KERNELS, Kernel

INT8 = Arithmetic("int8", 8, True, "leave out arithmetic='int8', or enable_mkldnn_int8")


class ForLarge(NamedTuple):
    """A kernel for large calls. ``size`` takes the kernel's arguments. It returns 1 or more if the
    call is large enough to be worth compiling, and 0 if the kernel cannot handle the call.
    """

    kernel: Kernel
    size: Callable[..., float]


IN_INT8: dict[str, dict[str, Kernel]] = {}  # by op and library
FOR_LARGE: dict[str, ForLarge] = {}


def register_int8(op: str, function: Callable[..., Any], library: str = "plain") -> None:
    IN_INT8.setdefault(op, {})[library] = _like_specification(op, function, library)


def register_for_large(
    op: str, function: Callable[..., Any], library: str, size: Callable[..., float]
) -> None:
    FOR_LARGE[op] = ForLarge(_like_specification(op, function, library), size)


def _like_specification(op: str, function: Callable[..., Any], library: str) -> Kernel:
    CHOICES.clear()
    packs = "pack" in inspect.signature(function).parameters
    return dataclasses.replace(
        KERNELS[op][-1], function=function, dtypes=(float32,), library=library, packs=packs
    )
