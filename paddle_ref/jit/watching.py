"""Two things that no event announces: reading a tensor's values, and reading its shape.

Announcing them would slow all eager code. So ``Tensor`` is patched for as long as a trace runs.
"""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import FrameType
from typing import Any

import numpy as np

from paddle_ref.eager.tensor import Size, Tensor
from paddle_ref.jit.sizes import WatchedSize
from paddle_ref.jit.stack import frames, is_check, is_users, users_line
from paddle_ref.jit.stepping import reporting_decisions
from paddle_ref.jit.trace import Trace

MOST_NUMBERS = 32  # a tensor with more elements is not a list of sizes
_one_at_a_time = threading.RLock()


@contextmanager
def watching(trace: Trace, sizes_vary: bool) -> Iterator[None]:
    def numpy(x: Tensor) -> np.ndarray:
        values = plain["numpy"](x)
        if threading.get_ident() == trace.thread:
            _read_on_host(trace, x, values)
        return values

    def is_watched(caller: FrameType) -> bool:
        is_traced = sizes_vary and threading.get_ident() == trace.thread
        return is_traced and is_users(caller.f_code.co_filename)

    def watched_shape(x: Tensor) -> Size:
        value, sizes = trace.find(x._dense), enumerate(x._dense.shape)
        return Size(WatchedSize(size, ("size", value, axis), trace) for axis, size in sizes)

    def shape(x: Tensor) -> Size:
        return watched_shape(x) if is_watched(sys._getframe(1)) else plain["shape"].fget(x)

    def size(x: Tensor) -> int:
        return (
            math.prod(watched_shape(x)) if is_watched(sys._getframe(1)) else plain["size"].fget(x)
        )

    watchers = {"numpy": numpy, "shape": property(shape), "size": property(size)}
    with _one_at_a_time:
        plain: dict[str, Any] = {name: vars(Tensor)[name] for name in watchers}
        try:
            _patch(watchers)
            with reporting_decisions(trace) if sizes_vary else nullcontext():
                yield
        finally:
            _patch(plain)


def _patch(members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(Tensor, name, member)


def _read_on_host(trace: Trace, x: Tensor, values: np.ndarray) -> None:
    """Constants and sizes may be read. Data may only be printed, or checked."""
    methods = set()
    for caller in frames():
        if caller.f_globals.get("__name__") not in (__name__, Tensor.__module__):
            break
        methods.add(caller.f_code.co_name)
    if methods & {"__repr__", "__format__"} or is_check(caller):
        return
    value = trace.read(x._dense)
    if trace.values[value].is_data:
        trace.refuse(
            "the host reads the values of a tensor here, as if, numpy(), item(), nonzero and "
            "indexing by a mask do, and the file would keep the example's. Stay with tensors, "
            "for instance with where."
        )
    if "__bool__" in methods:
        trace.conditions.setdefault(value, users_line())
    elif values.size <= MOST_NUMBERS:
        for position, number in enumerate(values.ravel().tolist()):
            trace.computed(("element", value, position), number)
