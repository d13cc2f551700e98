"""
Find the first wrong op
=======================

Which op is responsible when a model is right on the CPU but wrong on the card? We corrupt one
sensor reading in a batch, and let ``paddle-ref diff`` find the layer whose result is damaged.
"""

# %%
# One sensor has reported 99999, its code for "no reading". We run the same script on the CPU and on
# an emulated XPU of the second generation, no matter where this example is started.

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import paddle_ref as paddle

SCRIPT = """\
import numpy as np
import paddle_ref as paddle
from paddle_ref import nn

readings = np.random.default_rng(0).normal(size=(64, 8)).astype("float32")
readings[5, 0] = 99999
x, labels = paddle.to_tensor(readings), paddle.to_tensor(readings[:, 1] > 0, "int64")
paddle.seed(0)
model = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 2))
scores = model(x)
nn.functional.cross_entropy(scores, labels).backward()
"""
KUNLUN2 = {"XPUSIM_DEVICE_MODEL": "KUNLUN2"}


def answers(device):
    before, variables = paddle.get_device(), {}
    with mock.patch.dict(os.environ, KUNLUN2):
        paddle.set_device(device)
        exec(SCRIPT, variables)
    paddle.set_device(before)
    return variables["scores"].numpy().argmax(axis=1)


def diff(**settings):
    command = [sys.executable, "-m", "paddle_ref", "diff", "--device", "xpu", "--json", "model.py"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(SCRIPT)
        environment = os.environ | KUNLUN2 | settings
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    return json.loads(done.stdout)


changed = int((answers("cpu") != answers("xpu")).sum())
report = diff()
first = report["first"]
print(f"The card changes {changed} of 64 answers.")
print(f"{first['op']} at {first['source']}, in {first['layer']}: {first['cure']}")

# %%
# The kernel has no bug. The card rounds to int16, with a step size that is set by the largest
# value. That leaves very little precision for the other readings. With the setting that the report
# names, no op differs.
#
# >>> changed > 10
# True
# >>> first["op"], first["kind"], first["arithmetic"], first["source"]
# ('matmul', 'precision', 'int16', 'model.py:10')
# >>> diff(XPU_PADDLE_FC_FLOAT="1")["first"] is None
# True
#
# Each op was replayed on the CPU with exactly the same inputs that it had on the card. So the error
# in the damaged result does not spread to the ops after it, and only the first layer stands out.

import matplotlib.pyplot as plt

ops = [op for op in report["ops"] if op["layer"]]
colours = ["tab:blue" if op["kind"] == "agrees" else "tab:orange" for op in ops]
plt.figure(figsize=(6, 3), layout="constrained")
plt.bar(range(len(ops)), [op["error"] for op in ops], color=colours, log=True)
plt.xticks(range(len(ops)), [op["op"] for op in ops], rotation=40, ha="right")
plt.gca().set(title="Error of each op on an emulated XPU", ylabel="relative error", ylim=(1e-6, 10))
