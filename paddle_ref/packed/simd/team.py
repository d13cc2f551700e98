"""Threads that work through the steps of one compiled loop together.

Each step is divided into parts. A thread first takes its own part, whose weights are in its cache,
and then any part that no thread has claimed. So the calling thread can always finish alone. If a
helper starts late, or is busy with another caller, the work is only slower.
"""

import contextlib
import math
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from paddle_ref.kernels.define import Array
from paddle_ref.packed import replay
from paddle_ref.packed.simd import helpers
from paddle_ref.packed.simd.jit import inlined
from paddle_ref.packed.simd.panels import aligned
from paddle_ref.packed.threads import allowed_threads

# The multiply-adds that a part needs, per step and in total, to be worth the cost of synchronizing
# and of waking a thread.
LEAST_PER_STEP, LEAST_IN_ALL = 2**15, 2**22
LEAST_WHILE_AWAKE = 2**20  # when the helpers stay awake between consecutive loops
LEAST_ELEMENTS = 2**17  # for a loop that only goes over memory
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
    replay.perform(_run_on, parts, loop, arguments)


def _run_on(parts: int, loop: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    # One row for each part, which counts its claimed steps, and a last one for all finished parts.
    # Rows are two cache lines long, to avoid false sharing between threads.
    board = np.zeros((parts + 1, 16), np.int64)
    if parts > 1:
        helpers.offer(loop, [(board, me, *arguments) for me in range(1, parts)])
    loop(board, 0, *arguments)


def run_on_ranges(loop: Callable[[int, int], None], count: int, elements: int) -> None:
    """Call ``loop(start, stop)`` in parallel, for independent parts of ``range(count)``."""
    threads = size_for(elements, LEAST_ELEMENTS)
    if threads == 1:
        loop(0, count)
        return
    parts = [
        (count * i // threads, count * (i + 1) // threads, Future[None]()) for i in range(threads)
    ]
    pending = deque(parts)

    def work() -> None:
        with contextlib.suppress(IndexError):  # no part is left
            while True:
                start, stop, done = pending.popleft()
                try:
                    loop(start, stop)
                    done.set_result(None)
                except Exception as error:
                    done.set_exception(error)

    helpers.offer(work, [()] * (threads - 1))
    work()
    for _, _, done in parts:
        done.result()


def scratch(*shape: int) -> Array:
    """Temporary memory for one loop. The calling thread's next loop will reuse it."""
    if replay.is_recording():  # a plan may later run on another thread
        return replay.buffer(*shape)
    size, memory = math.prod(shape), getattr(_own, "memory", None)
    if memory is None or len(memory) < size:
        memory = _own.memory = aligned(size)
    return memory[:size].reshape(shape)


@inlined
def claim(board: Array, part: int, step: int) -> bool:
    """Try to take this part of this step. The result is true for only one thread."""
    return _read(board[part]) == step and _advance_from(board[part], step)


@inlined
def first_task(board: Array, me: int, bell: Array) -> int:
    """The caller has released the GIL by now, so this is the time to signal the waiting helpers."""
    if me == 0 and len(board) > 2:
        board[-1, 1] = _increment(bell) + 1
    return next_task(board)


@inlined
def leave(board: Array, me: int, bell: Array, tasks: int) -> None:
    """End a loop. The caller waits for the last task, and a helper waits briefly for the
    next loop.
    """
    if me == 0:
        wait_until(board, tasks)
        return
    for _ in range(YIELDS_BEFORE_SLEEPING):
        if _read(bell) > board[-1, 1] > 0:
            return
        _yield_core()


@inlined
def next_task(board: Array) -> int:
    """Take the next task of a loop that has no steps. Each number goes to exactly one thread."""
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
