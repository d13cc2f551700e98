"""``make support-list``: run each listed model here and on real Paddle, and write down the rows."""

import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from listed import MODELS
from runs import FULL_WIDTH, gradient_error, serve, train

FILE = Path(__file__).resolve().parents[2] / "docs/figures/support.json"
CARDS = ("mlu", "xpu", "npu")
LOSS, GRADIENT, OUTPUT = 1e-4, 5e-3, 1e-3  # the largest errors that count as agreement


def measured(name, folder):
    """The row of one model. It ``trains`` or ``serves`` on a device if it agrees with Paddle."""
    source, export = MODELS[name], folder / "paddle"
    _, step = train(name, export, None, "--export")
    if name == "PP-YOLOE+":  # Paddle's predictor cannot load this export of its own
        outputs = list(np.load(export / "eager.npz").values())
    else:
        _, outputs = serve(name, export, export)
    row = {"suite": source.suite, "version": source.version, "in_ci": source.variable is None}
    for device in ("cpu", *CARDS):
        training, own_step = train(name, folder / device, device, **FULL_WIDTH)
        serving, own_outputs = serve(name, export, folder / device, device, **FULL_WIDTH)
        row[device] = {
            "trains": same_step(own_step, step),
            "serves": all(same_output(*pair) for pair in zip(own_outputs, outputs, strict=True)),
            "fall_back": sorted(fallbacks(training)),
            "fall_back_in_serving": sorted(fallbacks(serving)),
            "peak_bytes": max((card["peak_bytes"] for card in training["memory"]), default=None),
        }
    launched = {f"{op['op']}:{op['dtype']}" for op in training["ops"]}
    return row | {"kernels": " ".join(sorted(launched))}


def same_step(ours, real):
    is_near = abs(ours["loss"] / real["loss"] - 1) < LOSS
    return bool(is_near and ours.keys() == real.keys() and gradient_error(ours, real) < GRADIENT)


def same_output(ours, real):
    """A mask is made with a threshold, so a few of its pixels may flip."""
    if (ours.shape, ours.dtype) != (real.shape, real.dtype) or not real.size:
        return False
    if real.dtype.kind != "f":
        return bool(np.mean(ours != real) < OUTPUT)
    return bool(np.abs(ours - real).max() <= OUTPUT * np.abs(real).max())


def fallbacks(report):
    return {op["op"] for op in report["ops"] if op["fallback"]}


def measured_in_scratch(name):
    with tempfile.TemporaryDirectory() as folder:
        row = measured(name, Path(folder))
    print(name, flush=True)
    return row


def main():
    """Every row is written again, so that none can be left behind."""
    if reasons := {source.why_absent for source in MODELS.values()} - {None}:
        sys.exit("\n".join(sorted(reasons)))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = dict(zip(MODELS, pool.map(measured_in_scratch, MODELS), strict=True))
    FILE.write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
