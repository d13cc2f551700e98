"""Saving a failing call as a script for real Paddle."""

import numpy as np

from paddle_ref.bridge.script import write_script
from paddle_ref.core.dtype import float32
from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import Refused
from paddle_ref.tools.diff.folder import Folder
from paddle_ref.tools.diff.tally import Finding
from paddle_ref.tools.diff.watch import Watcher
from paddle_ref.tools.replay import Checked, Kind
from paddle_ref.tools.replay.calls import is_float, specified
from paddle_ref.tools.replay.sizes import as_real, finite_part
from paddle_ref.tools.replay.tolerances import NOISE, UNIT


def save_failing_calls(watcher: Watcher, folder: Folder) -> list[dict[str, str | None]]:
    """Save the first call that differs. If the first wrong call is another one, save that too."""
    in_order = sorted(watcher.evidence.values(), key=lambda each: each[0].order)
    return [
        {"op": found.site.op, **_save(folder, found, checked, watcher.place)}
        for position, (found, checked) in enumerate(in_order)
        if position == 0 or found.verdict.kind is Kind.WRONG
    ]


def _save(folder: Folder, found: Finding, checked: Checked, place: Place) -> dict[str, str | None]:
    verdict, call, _, expected = checked
    if found.shapes and not call.inputs:
        return {"script": None, "why_not": "its inputs were lost in the crash"}
    if not expected:
        return {"script": None, "why_not": "no single result of this call shows the fault"}
    if verdict.arithmetic in ("float16", "bfloat16"):  # the other device lost just as much
        expected = specified(call.as_dtype(float32))
    stem = f"{verdict.kind.name.lower()}_{'write' if found.is_write else call.op}"
    bar, written = (0, expected[0]) if found.is_write else (_bar(checked), None)
    try:
        with folder.claiming(stem, ".py", ".npz") as (path, _):
            write_script(path, call.op, call.inputs, call.attrs, expected, place.name, bar, written)
    except Refused as refusal:
        return {"script": None, "why_not": f"real Paddle cannot take it: {refusal}"}
    return {"script": folder.shown(path), "why_not": None}


def _bar(checked: Checked) -> float:
    """The tolerance for the script. The script measures errors relative to the largest value, so an
    error in a small element needs a lower tolerance.
    """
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
