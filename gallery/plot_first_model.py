"""
Train a first model
===================

Can a two-layer network learn to read handwritten digits, with the same code on every device?
Nothing below names a device, so the code runs on the device that ``PADDLE_REF_DEVICE`` selects.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# Each image consists of 64 greyscale values. We train on 1,500 images and keep the rest for the
# test.

from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn

digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", dtype="int64")
digits = np.random.default_rng(0).permutation(digits)
images = paddle.to_tensor(digits[:, :64] / 16, dtype="float32")
labels = paddle.to_tensor(digits[:, 64])

# %%
# One step of training computes the loss, propagates its gradient backward, and updates the weights.

paddle.seed(0)
model = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
optimizer = paddle.optimizer.Momentum(0.1, parameters=model.parameters())

losses = []
for _epoch in range(20):
    for start in range(0, 1500, 50):
        batch = slice(start, start + 50)
        loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(loss.item())

with paddle.no_grad():
    guesses = model(images[1500:]).argmax(axis=1)
accuracy = (guesses == labels[1500:]).astype("float32").mean().item()
print(f"last loss: {losses[-1]:.6f}, accuracy on unseen digits: {accuracy:.0%}")

# %%
# A random guess would be right one time in ten, and the first loss corresponds to such a guess. The
# trained model is right more than 95 times in 100 on every device, although the emulated XPU rounds
# each matrix product to int16. The weights never left the device.
#
# >>> round(losses[0]), losses[-1] < 0.05, accuracy > 0.95
# (2, True, True)
# >>> model[0].weight.place.name == paddle.get_device()
# True

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 3), layout="constrained")
plt.semilogy(losses, linewidth=0.8)
plt.gca().set(title="Training loss", xlabel="step", ylabel="cross-entropy")
