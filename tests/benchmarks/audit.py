"""How long ``paddle-ref audit`` takes for ResNet-50, start-up included. The target is a second."""

import subprocess
import sys
import tempfile
from functools import partial

from timing import best_times

import paddle_ref as paddle

CASES = {
    "one card": ["--device", "xpu"],
    "all five cards": [],
    "one card, with the drawing": ["--device", "xpu", "--html", "audit.html"],
}

with tempfile.TemporaryDirectory() as folder:
    spec = paddle.static.InputSpec([None, 3, 224, 224])
    paddle.jit.save(paddle.vision.models.resnet50(), f"{folder}/resnet50", [spec])
    run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    command = [sys.executable, "-m", "paddle_ref", "audit", "resnet50"]
    times = best_times(
        {name: partial(run, command + more) for name, more in CASES.items()}, rounds=5
    )

for name, seconds in times.items():
    print(f"audit of ResNet-50, {name}: {seconds:.2f} s")
sys.exit(times["one card"] >= 1)
