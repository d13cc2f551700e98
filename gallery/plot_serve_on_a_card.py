"""
Export a model and serve it on a chosen card
============================================

Does a predictor really stay on the card that you name? We train a small classifier, export it, and
serve it from two threads on cards 1 and 3. The cards' memory counters give the answer.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# The classifier learns from 1,397 images, on the current device.

import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.inference import Config, create_predictor

paddle.seed(0)
digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", dtype="int64")
images, labels = (digits[:, :64] / 16).astype("float32"), digits[:, 64]

net = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
optimizer = paddle.optimizer.Adam(0.02, parameters=net.parameters())
x, y = paddle.to_tensor(images[:1397]), paddle.to_tensor(labels[:1397])
for _ in range(60):
    nn.functional.cross_entropy(net(x), y).backward()
    optimizer.step()
    optimizer.clear_grad()

# %%
# Each thread makes a config for its card. If you start the example on an XPU, it serves the model
# on XPUs. Otherwise it uses MLUs. Card 1 gets 100 of the unseen images, and card 3 the other 300.

kind = "xpu" if paddle.get_device().startswith("xpu") else "mlu"


def serve(card, batch):
    config = Config(folder, "digits")
    if kind == "xpu":
        config.enable_xpu()
        config.set_xpu_device_id(card)
    else:
        config.enable_custom_device(kind, card)
    predictor = create_predictor(config)
    predictor.get_input_handle("image").copy_from_cpu(batch)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()


with tempfile.TemporaryDirectory() as folder:
    paddle.jit.save(net, f"{folder}/digits", [paddle.static.InputSpec([None, 64], name="image")])
    cards = BACKENDS[kind].cards()
    for card in cards:
        card.peak = card.allocated
    before = [card.peak for card in cards]
    with ThreadPoolExecutor(2) as threads:
        scores = np.vstack([*threads.map(serve, [1, 3], [images[1397:1497], images[1497:]])])

accuracy = float(np.mean(scores.argmax(1) == labels[1397:]))
used = [(card.peak - idle) // 1024 for card, idle in zip(cards, before, strict=True)]
print(f"{accuracy:.0%} right. KiB used on each emulated {kind.upper()}: {used}")

# %%
# Only the two cards were used, and the one with the larger batch needed more memory.
#
# >>> accuracy > 0.85
# True
# >>> [card for card, size in enumerate(used) if size], used[1] < used[3]
# ([1, 3], True)

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 3), layout="constrained")
plt.bar([f"{kind}:{card}" for card in range(len(used))], used)
plt.gca().set(title="Peak memory on each emulated card", ylabel="KiB")
