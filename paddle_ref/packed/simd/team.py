"""Threads that work through the steps of one compiled loop together.

Each step is cut into parts. A thread takes its own part, whose weights are in its cache, and then
any part that nobody has claimed. So the caller never depends on a helper: one that starts late,
or serves another caller first, only makes the work slower.
"""

import functools
import math
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import threadpoolctl
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd import helpers
from paddle_ref.packed.simd.jit import inlined
from paddle_ref.packed.simd.panels import aligned

# Multiply-adds that a part must have, in a step and in all, to repay a meeting and a wake-up.
LEAST_PER_STEP, LEAST_IN_ALL = 2**15, 2**22
LEAST_WHILE_AWAKE = 2**20  # in a row of loops, between which the helpers linger
SPINS_BEFORE_YIELDING = 2000
YIELDS_BEFORE_SLEEPING = 4000  # a millisecond or two

_own = threading.local()


def run_together(
    loop: Callable[..., None], work: int, steps: int, most_parts: int, *arguments: Any
) -> None:
    """Call ``loop(board, me, *arguments)`` on as many threads as ``work`` keeps busy."""
    least = max(steps * LEAST_PER_STEP, LEAST_IN_ALL)
    run_on(size_for(min(work, most_parts * least), least), loop, *arguments)


def size_for(work: int, least: int = LEAST_WHILE_AWAKE) -> int:
    return min(work // least, allowed_threads()) if work >= 2 * least else 1


def run_on(parts: int, loop: Callable[..., None], *arguments: Any) -> None:
    # One row for each part, which counts its claimed steps, and a last one for all finished parts.
    # Rows are two cache lines long, so that threads do not fight over one.
    board = np.zeros((parts + 1, 16), np.int64)
    if parts > 1:
        helpers.offer(loop, [(board, me, *arguments) for me in range(1, parts)])
    loop(board, 0, *arguments)


def scratch(*shape: int) -> Array:
    """Memory for one loop, which the calling thread's next loop will use again."""
    size, memory = math.prod(shape), getattr(_own, "memory", None)
    if memory is None or len(memory) < size:
        memory = _own.memory = aligned(size)
    return memory[:size].reshape(shape)


def allowed_threads() -> int:
    """As many as NumPy's BLAS may use, which is what OMP_NUM_THREADS and threadpoolctl set."""
    limits = [blas.num_threads for blas in _numpys_blas()]
    if 1 in limits:
        return 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) and (not limits or "OPENBLAS_NUM_THREADS" in os.environ):
        limits.append(int(asked))  # the BLAS did not read it
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([cores, *limits])


@functools.cache
def _numpys_blas() -> list[Any]:
    found = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
    return [blas for blas in found if "numpy" in blas.filepath] or found


@inlined
def claim(board: Array, part: int, step: int) -> bool:
    """Whether the calling thread is the one to do this part of this step."""
    return _read(board[part]) == step and _advance_from(board[part], step)


@inlined
def first_task(board: Array, me: int, bell: Array) -> int:
    """The caller has let go of the GIL by now, so this is the time to call those who linger."""
    if me == 0 and len(board) > 2:
        board[-1, 1] = _increment(bell) + 1
    return next_task(board)


@inlined
def leave(board: Array, me: int, bell: Array, tasks: int) -> None:
    """The caller waits for the last task. A helper waits a little for another loop."""
    if me == 0:
        wait_until(board, tasks)
        return
    for _ in range(YIELDS_BEFORE_SLEEPING):
        if _read(bell) > board[-1, 1] > 0:
            return
        _yield_core()


@inlined
def next_task(board: Array) -> int:
    """For work without steps: each call gets the next number, whichever thread asks."""
    return _increment(board[0])


@inlined
def finish(board: Array) -> None:
    _increment(board[-1])


@inlined
def wait_for_all(board: Array, step: int) -> None:
    wait_until(board, (step + 1) * (len(board) - 1))


@inlined
def wait_until(board: Array, finished: int) -> None:
    spins = 0
    while _read(board[-1]) < finished:
        spins += 1
        if spins > SPINS_BEFORE_YIELDING:  # the other thread may need this very core
            _yield_core()


def _on_counter(emit: Callable[..., Any], result: Any, row: Any, *rest: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, context.make_array(row)(context, builder, values[0]).data, *values[1:])

    return result(row, *rest), generate


@intrinsic
def _read(context: Any, row: Any) -> Any:
    return _on_counter(lambda b, counter: b.load_atomic(counter, "acquire", 8), types.int64, row)


@intrinsic
def _increment(context: Any, row: Any) -> Any:
    one = ir.IntType(64)(1)
    return _on_counter(lambda b, at: b.atomic_rmw("add", at, one, "acq_rel"), types.int64, row)


@intrinsic
def _advance_from(context: Any, row: Any, old: Any) -> Any:
    def emit(builder: Any, counter: Any, old: Any) -> Any:
        swap = builder.cmpxchg(counter, old, builder.add(old, old.type(1)), "acq_rel", "acquire")
        return builder.extract_value(swap, 1)

    return _on_counter(emit, types.boolean, row, types.int64)


@intrinsic
def _yield_core(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
        kind = ir.FunctionType(ir.IntType(32), [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])

    return types.int32(), generate
