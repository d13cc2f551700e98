"""Saving a failing call as a script for real Paddle."""

from pathlib import Path

import numpy as np

from paddle_ref.bridge.script import write_script
from paddle_ref.core.dtype import float32
from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import Refused
from paddle_ref.tools.diff.watch import Watcher
from paddle_ref.tools.replay import Checked, Kind
from paddle_ref.tools.replay.calls import is_float, specified
from paddle_ref.tools.replay.sizes import as_real, finite_part
from paddle_ref.tools.replay.tolerances import NOISE, UNIT


def save_failing_calls(watcher: Watcher, folder: Path) -> list[dict[str, str | None]]:
    """The first call that differs, and the first wrong one if that came later."""
    saved: list[dict[str, str | None]] = []
    first = watcher.findings()[:1]
    for kind, (found, checked) in sorted(watcher.evidence.items(), key=lambda e: e[1][0].order):
        if kind is Kind.WRONG or found is first[0]:
            path = folder / f"{kind.name.lower()}_{found.site.op}.py"
            why_not = _save(path, checked, watcher.place)
            script = None if why_not else str(path)
            saved.append({"op": found.site.op, "script": script, "why_not": why_not})
    if first and first[0].is_write:
        why_not = "the fault is in a write, and not in a kernel call"
        saved.insert(0, {"op": first[0].site.op, "script": None, "why_not": why_not})
    return saved


def _save(path: Path, checked: Checked, place: Place) -> str | None:
    verdict, call, _, expected = checked
    if not expected:
        return "there is no right result to compare with"
    if verdict.arithmetic in ("float16", "bfloat16"):  # the other device lost just as much
        expected = specified(call.as_dtype(float32))
    try:
        write_script(path, call.op, call.inputs, call.attrs, expected, place.name, _bar(checked))
    except Refused as refusal:
        return f"real Paddle cannot take it: {refusal}"
    return None


def _bar(checked: Checked) -> float:
    """The script measures against the largest value, so a small result needs a lower bar."""
    dtype, gaps = checked.call.dtype.name, [0.0]
    for got, expected in zip(checked.got, checked.expected, strict=False):
        if (
            got is not None
            and expected is not None
            and got.shape == expected.shape
            and is_float(got)
        ):
            wanted = finite_part(as_real(expected))
            largest = float(np.abs(wanted).max(initial=0)) or 1
            gaps.append(float(np.abs(finite_part(as_real(got)) - wanted).max(initial=0)) / largest)
    usual = NOISE.get(dtype, 0)
    return float(f"{min(usual, max(max(gaps) / 2 or usual, 8 * UNIT.get(dtype, 0))):.1g}")
