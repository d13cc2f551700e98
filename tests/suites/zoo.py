"""``make zoo``: go through each suite's zoo here and on real Paddle, and write down what runs."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from listed import CLAS, DETECTION_CHECKOUT, NLP, OCR_CHECKOUT, SEG, SEG_CONFIGS
from runs import run

FILE = Path(__file__).resolve().parents[2] / "docs/figures/zoo.json"
SOURCES = [CLAS, SEG, DETECTION_CHECKOUT, NLP, OCR_CHECKOUT]


def running(source, device):
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch, "results")
        run(source, Path(scratch), device, "zoo_step.py", source.suite, results, timeout=None)
        outcomes = list(map(json.loads, results.read_text(encoding="utf-8").splitlines()))
    return {outcome["name"]: "error" not in outcome for outcome in outcomes}


def row(source, real, ours):
    compared = [name for name in real if real[name]]
    counts = {"version": source.version, "tried": len(real), "on_paddle": len(compared)}
    return counts | {"failing": [name for name in compared if not ours[name]]}


def main():
    if reasons := {source.why_absent for source in [*SOURCES, SEG_CONFIGS]} - {None}:
        sys.exit("\n".join(sorted(reasons)))
    with ThreadPoolExecutor(2) as both:
        rows = {s.suite: row(s, *both.map(running, [s, s], [None, "cpu"])) for s in SOURCES}
    FILE.write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
