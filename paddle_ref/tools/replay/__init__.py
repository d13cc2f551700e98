"""Runs a kernel call again on another device, and judges the difference, for diff and conform."""

from paddle_ref.tools.replay.calls import Call
from paddle_ref.tools.replay.check import Checked, check_call
from paddle_ref.tools.replay.judge import judge
from paddle_ref.tools.replay.tolerances import describe_tolerances
from paddle_ref.tools.replay.verdict import Kind, Verdict

__all__ = [
    "Call",
    "Checked",
    "Kind",
    "Verdict",
    "check_call",
    "describe_tolerances",
    "judge",
]
