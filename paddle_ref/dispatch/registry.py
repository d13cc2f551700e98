"""The tables of ops, kernels and libraries, and the cache of the choices made from them."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from paddle_ref.core.dtype import DType, as_dtype
from paddle_ref.core.errors import InvalidArgument, suggestion
from paddle_ref.core.layout import Layout


@dataclass(frozen=True)
class Op:
    """What all kernels of one name have in common."""

    name: str
    inputs: tuple[str, ...]
    attrs: frozenset[str]
    outputs: tuple[str, ...] = ("out",)
    variadic: bool = False  # the last input stands for any number of tensors
    as_is: tuple[str, ...] = ()  # labels, indices, masks: they keep their dtype and get no gradient
    wide: tuple[str, ...] = ()  # statistics and their weights: float32 even if the data is float16
    is_view: bool = False  # the result shares the first input's storage
    listed: bool = False  # it gives a list of results, of any length
    auto_cast: bool = True  # mixed precision may change the dtype of its inputs
    shape: Callable[..., Any] | None = None  # its shape rule, if it has one

    def input_name(self, position: int) -> str:
        return self.inputs[min(position, len(self.inputs) - 1)]

    def keeps_dtype(self, position: int) -> bool:
        return self.input_name(position) in self.as_is + self.wide


@dataclass(frozen=True)
class Kernel:
    """One implementation of an op. ``layout`` is that of its images and of its first result."""

    op: str
    function: Callable[..., Any]
    device: str
    dtypes: tuple[DType, ...]
    layout: Layout
    library: str
    is_view: bool
    packs: bool  # it takes a `pack` argument, through which it caches packed weights


OPS: dict[str, Op] = {}
KERNELS: dict[str, list[Kernel]] = {}

# Each library, the most preferred first, with a function that says why it cannot be used, if so.
LIBRARIES: dict[str, Callable[[], str | None]] = {"plain": lambda: None}

# The cache of kernel choices. Clear it after changing a table or a setting that selection reads.
CHOICES: dict[tuple[Any, ...], Any] = {}


def register_library(name: str, why_unavailable: Callable[[], str | None]) -> None:
    """Add a library, which is then preferred to those that came before it."""
    earlier = dict(LIBRARIES)
    LIBRARIES.clear()
    LIBRARIES.update({name: why_unavailable} | earlier)
    CHOICES.clear()


def register_kernel(
    op: str,
    function: Callable[..., Any],
    *,
    device: str = "cpu",
    dtypes: Iterable[DType | str] = ("float32",),
    layout: str | None = None,
    library: str = "plain",
) -> None:
    """Offer ``function`` for ``op``. Among kernels with the same key, the newest wins.

    Unless told otherwise, it gets its images in the layout that the specification takes.
    """
    if op not in OPS:
        raise InvalidArgument(f"There is no op named {op!r}.{suggestion(op, OPS, 'op')}")
    if library not in LIBRARIES:
        register_library(library, lambda: None)
    if layout is None:
        layout = specified_layout(op)
    packs = "pack" in inspect.signature(function).parameters
    taken = tuple(map(as_dtype, dtypes))
    kernel = Kernel(op, function, device, taken, Layout(layout), library, OPS[op].is_view, packs)
    KERNELS.setdefault(op, []).insert(0, kernel)
    CHOICES.clear()


def specified_layout(op: str) -> Layout:
    """The layout of the op's first registered kernel, which is the op's specification."""
    return KERNELS[op][-1].layout if op in KERNELS else Layout.ANY


def registered_kernels(op: str, device: str) -> list[Kernel]:
    """The kernels that ``op`` has on one kind of device."""
    return [kernel for kernel in KERNELS.get(op, []) if kernel.device == device]
