"""
Finding the right loss scale
============================

What does the scaler do when its scale is far too large? We train a digit classifier in float16,
starting from such a scale, and watch the steps that it skips.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# Mixed precision does nothing on the CPU, so if the example is started there, we use an emulated
# MLU instead.

from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn

card = "mlu" if paddle.get_device().endswith("cpu") else paddle.get_device()
paddle.set_device(card)
digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", dtype="int64")
images = paddle.to_tensor(digits[:, :64] / 16, dtype="float32")
labels = paddle.to_tensor(digits[:, 64])

paddle.seed(0)
model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
optimizer = paddle.optimizer.Momentum(0.1, parameters=model.parameters())
scaler = paddle.amp.GradScaler(init_loss_scaling=2.0**28, incr_every_n_steps=20)

# %%
# The scale halves after each overflow, and doubles after 20 good steps in a row.

scales, culprits, losses = [], [], []
for rows in np.random.default_rng(0).integers(0, len(digits), (150, 64)):
    with paddle.amp.auto_cast():
        loss = nn.functional.cross_entropy(model(images[rows]), labels[rows])
    scales.append(scaler.state_dict()["scale"].item())
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.clear_grad()
    culprits.append(scaler.first_overflow)
    losses.append(loss.item())

skipped = [step for step, culprit in enumerate(culprits) if culprit]
print("first overflows:", culprits[:12])

# %%
# At first, the scaled gradient overflows as soon as it is cast to float16. Those steps are skipped,
# so no infinity reaches a weight. Later, the scaler keeps trying larger scales to find the limit,
# and the model learns.
#
# >>> culprits[0], skipped[:5], len(skipped) < 25
# ('cast', [0, 1, 2, 3, 4], True)
# >>> all(weight.isfinite().all() for weight in model.parameters()), losses[-1] < 0.3
# (True, True)

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 3), layout="constrained")
plt.semilogy(scales, base=2, drawstyle="steps-post")
plt.plot(skipped, np.take(scales, skipped), "x", label="skipped")
plt.gca().set(title="The loss scale", xlabel="step")
plt.legend()
