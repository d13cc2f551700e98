"""Checks the call of one event, and returns a verdict."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paddle_ref.core.errors import Error
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Backend, Refused
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import KernelEvent
from paddle_ref.tools.replay.calls import Arrays, Call, capture, run_on
from paddle_ref.tools.replay.judge import judge
from paddle_ref.tools.replay.verdict import Kind, Verdict


class Checked(NamedTuple):
    verdict: Verdict
    call: Call
    got: Arrays
    expected: Arrays  # empty if the call was not run again

    def copy(self) -> "Checked":
        """A copy that later writes to the script's tensors cannot change."""
        inputs, got, expected = copy.deepcopy((self.call.inputs, self.got, self.expected))
        return Checked(self.verdict, self.call._replace(inputs=inputs), got, expected)


def check_call(event: KernelEvent, against: Place = CPU) -> Checked:
    """Replay and judge a call. Use it inside the listener, before anything can overwrite the
    inputs.
    """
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
        of_devices = (backend.arithmetic(call.op, call.inputs) for backend in backends)
        declared = filter(None, [*of_devices, event._choice.arithmetic])
        # With one scale for a whole tensor, a typical element loses several bits of precision.
        coarsest = min(declared, key=lambda each: each.bits - 6 * each.per_tensor, default=None)
        verdict = judge(call, got, expected, coarsest)
    return Checked(unless_known(verdict, call, backends), call, got, expected)


def unless_known(verdict: Verdict, call: Call, backends: Sequence[Backend]) -> Verdict:
    """Change a wrong result to a known difference, if one of the two devices lists it as such."""
    if verdict.kind is Kind.WRONG:
        for backend in backends:
            if known := backend.known_difference(call.op, call.inputs, call.attrs):
                return verdict._replace(kind=Kind.KNOWN, reason=known.explanation)
    return verdict
