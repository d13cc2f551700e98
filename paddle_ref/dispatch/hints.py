"""Hints: settings with which a program influences kernel selection."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from paddle_ref.core.dtype import DType
from paddle_ref.core.errors import InvalidArgument, unknown
from paddle_ref.dispatch.devices import load_plugins
from paddle_ref.dispatch.registry import LIBRARIES


class Hint(NamedTuple):
    force_cpu: bool = False
    library: str | None = None
    inner: bool = False  # Paddle does this step inside another kernel, and launches none for it
    in_predictor: bool = False  # no strided kernels, and no copy back after a fallback
    listed_as: DType | None = None  # Paddle's kernel takes this dtype, and converts it internally
    arithmetic: str = "float32"  # or "int8", which allows the int8 kernels


ARITHMETICS = ("float32", "int8")
NO_HINT = Hint()
current_hint: ContextVar[Hint] = ContextVar("current_hint", default=NO_HINT)


@contextmanager
def hinted(**changes: Any) -> Iterator[None]:
    token = current_hint.set(current_hint.get()._replace(**changes))
    try:
        yield
    finally:
        current_hint.reset(token)


@contextmanager
def kernel_hint(
    force_cpu: bool | None = None, library: str | None = None, arithmetic: str | None = None
) -> Iterator[None]:
    """Influence kernel selection for the ops inside the block, and later for their gradients.

    An argument that is left out keeps its value from the enclosing hint.

    ``force_cpu`` runs them on the CPU, and ``library`` prefers that library's kernels. With
    ``arithmetic="int8"``, recurrent layers and ``fc`` multiply in int8, for inference on the CPU.
    """
    outer = current_hint.get()
    if arithmetic not in (None, *ARITHMETICS):
        raise InvalidArgument(unknown("arithmetic", arithmetic, ARITHMETICS))
    with hinted(
        force_cpu=outer.force_cpu if force_cpu is None else bool(force_cpu),
        library=outer.library if library is None else checked_library(library),
        arithmetic=arithmetic or outer.arithmetic,
    ):
        yield


@contextmanager
def inner_steps(inner: bool = True) -> Iterator[None]:
    """Mark the ops inside, and later their gradients, as steps that Paddle performs inside another
    kernel. They are not reported as kernel launches unless they fall back.
    """
    with hinted(inner=inner):
        yield


def checked_library(name: str) -> str:
    load_plugins()
    if name not in LIBRARIES:
        raise InvalidArgument(unknown("library", name, LIBRARIES))
    return name
