"""From an event to a verdict."""

import copy
from typing import NamedTuple

import numpy as np

from paddle_ref.core.dtype import from_numpy
from paddle_ref.core.errors import Error
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import KernelEvent, WriteEvent
from paddle_ref.tools.replay.calls import Arrays, Call, capture, is_float, on_host, run_on
from paddle_ref.tools.replay.comparison import Comparison
from paddle_ref.tools.replay.judge import identical, judge
from paddle_ref.tools.replay.verdict import AGREES, Kind, Verdict


class Checked(NamedTuple):
    verdict: Verdict
    call: Call
    got: Arrays
    expected: Arrays  # empty if the call was not run again

    def copy(self) -> "Checked":
        """One that later writes to the script's tensors cannot change."""
        inputs, got, expected = copy.deepcopy((self.call.inputs, self.got, self.expected))
        return Checked(self.verdict, self.call._replace(inputs=inputs), got, expected)


def check_call(event: KernelEvent, against: Place = CPU) -> Checked:
    """Call it from the listener, before anything can overwrite the inputs."""
    call, got = capture(event)
    if event.fallback:
        verdict = Verdict(Kind.NOT_CHECKED, f"it fell back to the cpu: {event.fallback}")
        return Checked(verdict, call, got, [])
    backends = [BACKENDS[place.device] for place in (event.key.place, against)]
    expected: Arrays = []
    try:
        expected = run_on(against, call)
    except (Refused, MemoryError) as refusal:
        verdict = Verdict(Kind.NOT_CHECKED, f"{against.name} cannot run it: {refusal}")
    except (Error, ArithmeticError, ValueError, IndexError) as error:
        reason = f"it gives a result, but {against.name} raises: {error}"
        verdict = Verdict(Kind.WRONG, reason, np.inf)
    else:
        declared = filter(None, (backend.arithmetic(call.op, call.inputs) for backend in backends))
        # One scale for a whole tensor costs its typical element several bits.
        coarsest = min(declared, key=lambda each: each.bits - 6 * each.per_tensor, default=None)
        verdict = judge(call, got, expected, coarsest)
    if verdict.kind is Kind.WRONG:
        for backend in backends:
            if known := backend.known_difference(call.op, call.inputs, call.attrs):
                verdict = verdict._replace(kind=Kind.KNOWN, reason=known.explanation)
    return Checked(verdict, call, got, expected)


def check_write(event: WriteEvent) -> Verdict:
    """After a write, the target must hold exactly what was written."""
    if event.target.storage is event.source.storage:  # the write has changed its own source
        return AGREES
    return compare_copies(on_host(event.target), on_host(event.source), "the write was lost")


def compare_copies(got: np.ndarray, expected: np.ndarray, reason: str) -> Verdict:
    expected = np.broadcast_to(expected, got.shape)
    if identical(got, expected):
        return AGREES
    with np.errstate(all="ignore"):
        each = Comparison(
            Call("assign", from_numpy(got.dtype), [expected], {}), 0, got, expected, None
        )
        is_off = np.asarray(each.error > 0 if is_float(got) else got != expected)
        if not is_off.any():
            return AGREES
        return each.worst(Kind.WRONG, is_off, reason)._replace(output="the target")
