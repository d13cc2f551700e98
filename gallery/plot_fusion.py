"""
A graph before and after fusion
===============================

What do the predictor's passes do to a residual block? That depends on the device, since a pass may
create only the kernels that the device has.
"""

# %%
# We export the block, read it as a graph, and run the passes for the current device.

import tempfile

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.inference.executor import Executor
from paddle_ref.inference.formats import find_model, load_model
from paddle_ref.inference.passes import optimize


class Block(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2D(8, 8, 3, padding=1), nn.BatchNorm2D(8), nn.ReLU())
        self.second = nn.Sequential(nn.Conv2D(8, 8, 3, padding=1), nn.BatchNorm2D(8))

    def forward(self, x):
        return nn.functional.relu(x + self.second(self.first(x)))


paddle.seed(0)
block, x = Block(), paddle.randn([4, 8, 6, 6])
block(3 * x + 1)  # a step in training mode gives batch norm some statistics to fold
with tempfile.TemporaryDirectory() as folder:
    paddle.jit.save(block, f"{folder}/block", [paddle.static.InputSpec([None, 8, 6, 6], name="x")])
    before = load_model(*find_model(folder))
after = optimize(before, x.place)
(old,), (new,) = (Executor(graph, x.place).run({"x": x}).values() for graph in (before, after))
ops = [node.op for node in after.nodes]
print(f"{len(before.nodes)} ops become {len(ops)}: {', '.join(ops)}")

# %%
# On the CPU, two ops remain. A card has no fused convolution, so on a card batch norm is only
# folded into the weight and the bias. The results stay the same, apart from rounding.
#
# >>> on_a_card = ["conv2d", "add", "relu", "conv2d", "add", "add", "relu"]
# >>> ops == (["fused_conv2d"] * 2 if x.place.name.endswith("cpu") else on_a_card)
# True
# >>> float((old - new).abs().max() / old.abs().max()) < 2e-4
# True

import matplotlib.pyplot as plt


def draw(axes, graph, title):
    """One row for each op that works on the image. An arrow that skips rows is bent."""
    rows, labels = {"x": 0}, ["x"]
    for node in graph.nodes:
        if sources := [rows[value] for value in node.reads() if value in rows]:
            row = rows[node.outputs[0]] = len(labels)
            labels.append(node.op)
            for source in sources:
                bend = f"arc3,rad={0 if source == row - 1 else 0.6}"
                arrow = {"arrowstyle": "->", "connectionstyle": bend, "shrinkA": 8, "shrinkB": 8}
                axes.annotate("", (0, row), (0, source), arrowprops=arrow)
    for row, label in enumerate(labels):
        colour = "#bfe8c4" if label.startswith("fused") else "#bcd9f7" if row else "white"
        axes.text(0, row, label, ha="center", va="center", bbox={"boxstyle": "round", "fc": colour})
    axes.set(title=title, xlim=(-1, 1), ylim=(len(labels) - 0.5, -0.5))
    axes.axis("off")


figure, (left, right) = plt.subplots(1, 2, figsize=(6, 4.5), layout="constrained")
draw(left, before, title="As exported")
draw(right, after, title=f"After the passes for {x.place.name}")
