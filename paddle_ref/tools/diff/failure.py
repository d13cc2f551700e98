"""Handles a run that ends inside a kernel. That call has no event, so we get it from the error."""

import traceback
from collections.abc import Mapping
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import DeviceFailure, Refused
from paddle_ref.dispatch.execute import launch
from paddle_ref.dispatch.selection import Choice, Inputs
from paddle_ref.tools.replay import Checked, Kind, Verdict
from paddle_ref.tools.replay.calls import Call, call_on_host, run_on


class Unfinished(NamedTuple):
    choice: Choice
    inputs: Inputs
    attrs: Mapping[str, Any]
    work: tuple[Any, ...]
    frame: FrameType


def unfinished_call(error: BaseException | None) -> Unfinished | None:
    """The kernel call that raised ``error``, even if the script wrapped it in another exception."""
    if error is None:
        return None
    if call := getattr(error, "unfinished_call", None):
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        return Unfinished._make([*call, next(f for f in frames if f.f_code is launch.__code__)])
    return unfinished_call(error.__cause__)


def check_failure(unfinished: Unfinished, error: BaseException, against: Place) -> Checked | None:
    """``None`` if the kernel is not at fault, because the other device rejects these inputs too."""
    choice, inputs = unfinished.choice, unfinished.inputs
    op, dtype = choice.op.name, choice.dtype
    attrs = {name: value for name, value in unfinished.attrs.items() if name != "pack"}
    if isinstance(error, MemoryError | Refused):
        return None
    if not isinstance(error, Exception):  # interrupted: it may have hung, or not
        verdict = Verdict(Kind.NOT_CHECKED, "the run was stopped inside it")
        return Checked(verdict, Call(op, dtype, [], attrs), [], [])
    verdict = Verdict(Kind.WRONG, f"it raises {type(error).__name__}: {error}", np.inf)
    try:
        call = call_on_host(op, dtype, inputs, attrs)
    except DeviceFailure:  # the device crashed, so the inputs are lost
        return Checked(verdict, Call(op, dtype, [], attrs), [], [])
    try:
        return Checked(verdict, call, [], run_on(against, call))
    except Exception:
        return None
