"""What ``paddle-ref run --engine paddle`` costs: beside plain Paddle, and as its log grows."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

RESNET = """
import json, time, paddle
model = paddle.vision.models.resnet50()
optimizer = paddle.optimizer.Momentum(0.01, parameters=model.parameters())
images, times = paddle.rand([4, 3, 224, 224]), []
for _ in range(4):
    start = time.perf_counter()
    model(images).mean().backward()
    optimizer.step()
    optimizer.clear_grad()
    times.append(time.perf_counter() - start)
print(json.dumps(min(times)))
"""
# It prints the peak memory of its parent, which reads the log, and its own.
TINY_OPS = """
import json, os, re, sys, time, paddle
x, start = paddle.ones([2]), time.perf_counter()
for _ in range(int(sys.argv[1])):
    x.tanh()
seconds = time.perf_counter() - start
peaks = [open(f"/proc/{each}/status").read() for each in (os.getppid(), os.getpid())]
mebibytes = [int(re.findall(r"Vm(?:HWM|RSS):\\s*(\\d+)", each)[0]) >> 10 for each in peaks]
print(json.dumps([seconds, *mebibytes]))
"""
ENGINE = ["-m", "paddle_ref", "run", "--engine", "paddle", "--device", "mlu"]


def first_line(source, launcher, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "script.py")).write_text(source)
        command = [sys.executable, *launcher, script, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[0])


rounds = [[first_line(RESNET, launcher) for launcher in ([], ENGINE)] for _ in range(2)]
plain, watched = map(min, zip(*rounds, strict=True))
print(
    f"A ResNet-50 step: {plain:.2f} s plain, {watched:.2f} s watched, ratio {watched / plain:.2f}"
)
peaks = []
for count in (10_000, 1_000_000):
    seconds, reader, script = first_line(TINY_OPS, ENGINE, count)
    peaks.append(reader + script)
    print(
        f"{count:,} tiny ops: {seconds / count * 1e6:.0f} µs each; "
        f"{reader} MiB for the reader of the log, {script} MiB for the script"
    )
sys.exit(watched > 1.5 * plain or peaks[1] > 1.05 * peaks[0])
