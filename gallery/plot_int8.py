"""
A trained LSTM in int8
======================

How much accuracy does int8 cost, and how much time does it save? We train an LSTM in float32. Then
we run it both ways, with the same weights. int8 is available only on the CPU, so the hint also asks
for the CPU.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# The LSTM reads a handwritten digit row by row, and its last state says which digit it is.

import timeit
from functools import partial
from importlib.resources import files

import numpy as np

import paddle_ref as paddle
from paddle_ref import nn

digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",")
digits = np.random.default_rng(0).permutation(digits)
images = paddle.to_tensor(digits[:, :64].reshape(-1, 8, 8) / 8 - 1, dtype="float32")
labels = paddle.to_tensor(digits[:, 64], dtype="int64")

paddle.seed(0)
lstm, head = nn.LSTM(8, 256), nn.Linear(256, 10)
adam = paddle.optimizer.Adam(0.005, parameters=[*lstm.parameters(), *head.parameters()])


def scores(batch):
    return head(lstm(batch)[0][:, -1])


for start in [*range(0, 1400, 50)] * 5:
    part = slice(start, start + 50)
    nn.functional.cross_entropy(scores(images[part]), labels[part]).backward()
    adam.step()
    adam.clear_grad()

# %%
# One hint switches to int8. Nothing has to be calibrated or converted. The weights are quantized on
# the first call, and the activations are quantized as they are computed.


@paddle.no_grad()
def predict(arithmetic):
    with paddle.kernel_hint(force_cpu=True, arithmetic=arithmetic):
        return scores(images[1400:])


accuracy, milliseconds = {}, {}
for arithmetic in ["float32", "int8"]:
    is_right = predict(arithmetic).argmax(1) == labels[1400:]
    accuracy[arithmetic] = 100 * float(is_right.numpy().mean())
    seconds = min(timeit.repeat(partial(predict, arithmetic), number=1, repeat=5))
    milliseconds[arithmetic] = 1000 * seconds
    print(f"{arithmetic}: {accuracy[arithmetic]:.1f}% right, {1000 * seconds:.1f} ms")

# %%
# The scores differ a little, but the accuracy on unseen digits is nearly the same. The timings
# depend on the machine that built this page, so they are shown but not checked.
#
# >>> 0 < float((predict("int8") - predict("float32")).abs().max()) < 0.5
# True
# >>> accuracy["float32"] > 90, abs(accuracy["int8"] - accuracy["float32"]) < 1
# (True, True)

import matplotlib.pyplot as plt

_, (left, right) = plt.subplots(1, 2, figsize=(7, 2), layout="constrained")
left.barh(list(accuracy), list(accuracy.values()))
left.set(xlabel="accuracy in percent")
right.barh(list(milliseconds), list(milliseconds.values()))
right.set(xlabel="milliseconds")
