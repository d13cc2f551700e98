"""What ``paddle-ref diff`` costs beside the two plain runs, and whether its memory stays flat.

python tests/benchmarks/diff.py [DEVICE...]

The target is at most 3 times the runs on the cpu and on the device together. Only the training
loop is timed, since the start of Python would flatter the ratio.
"""

import atexit
import json
import sys
import tempfile
import time

import numpy as np
from timing import cpu_name, measured, peak_mib

import paddle_ref as paddle
from paddle_ref import nn


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        self.lstm, self.out = nn.LSTM(64, 128), nn.Linear(128, 10)

    def forward(self, x):
        return self.out(self.lstm(x)[0].mean(1))


def perceptron(*sizes):
    return nn.Sequential(nn.Linear(*sizes[:2]), nn.ReLU(), nn.Linear(sizes[1], 10))


# The model, the shape of its input, and the number of steps.
WORKLOADS = {
    "tiny MLP": (lambda: perceptron(8, 16), (16, 8), 600),
    "wide MLP": (lambda: perceptron(784, 512), (128, 784), 40),
    "LeNet": (lambda: paddle.vision.models.LeNet(), (32, 1, 28, 28), 20),
    "ResNet-18": (lambda: paddle.vision.models.resnet18(num_classes=10), (4, 3, 64, 64), 2),
    "LSTM": (Tagger, (32, 30, 64), 20),
}


def train(name, times):
    make, shape, steps = WORKLOADS[name]
    random, model = np.random.default_rng(0), make()
    x = paddle.to_tensor(random.normal(size=shape), "float32")
    labels = paddle.to_tensor(random.integers(0, 10, shape[0]))
    optimizer = paddle.optimizer.Adam(1e-4, parameters=model.parameters())
    for step in range(1 + steps * times):
        if step == 1:  # the first one loads the compiled kernels
            start = time.process_time()
        nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()
        optimizer.clear_grad()
    result = {"seconds": time.process_time() - start, "mib": peak_mib()}
    atexit.register(print, json.dumps(result))  # after diff's own report


def under_diff(device, name, times=1):
    with tempfile.TemporaryDirectory() as out:
        launcher = ["-m", "paddle_ref", "diff", "--device", device, "--out", out]
        return measured(__file__, "--train", name, times, launcher=launcher)


def main(devices):
    print(f"{cpu_name()}, one thread. Seconds of CPU time.")
    print(f"{'':20}{'cpu':>8}{'device':>8}{'diff':>8}{'ratio':>8}")
    for name in WORKLOADS:
        plain = {
            device: measured(__file__, "--train", name, 1, PADDLE_REF_DEVICE=device)["seconds"]
            for device in ["cpu", *devices]
        }
        for device in devices:
            times = [plain["cpu"], plain[device], under_diff(device, name)["seconds"]]
            row = "".join(f"{each:8.2f}" for each in [*times, times[2] / sum(times[:2])])
            print(f"{name:12}{device:8}{row}", flush=True)
    short, long = (under_diff(devices[0], "tiny MLP", times)["mib"] for times in (1, 10))
    print(f"Peak memory of diff: {short:.1f} MiB after 600 steps, {long:.1f} MiB after 6,000.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        train(sys.argv[2], int(sys.argv[3]))
    else:
        main(sys.argv[1:] or ["xpu", "mlu"])
