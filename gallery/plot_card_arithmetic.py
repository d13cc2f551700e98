"""
int16 against tf32 against float32
==================================

How wrong is a matrix product on each kind of card? We multiply handwritten digits by random
weights, and then spoil one pixel of one image, as a faulty sensor might.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# The emulated XPU has all three kinds of arithmetic, and an environment variable chooses one, so
# this example uses that card wherever it is started. The error is that of the other images'
# results, against float64, as a share of the largest of them.

import os
from importlib.resources import files
from unittest import mock

import numpy as np

import paddle_ref as paddle

digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", max_rows=200)
images, weights = digits[:, :64] / 17, np.random.default_rng(0).normal(size=(64, 32))
exact = (images @ weights)[1:]
VARIABLES = {
    "float32": "XPU_PADDLE_FC_FLOAT",
    "tf32": "XPU_PADDLE_FC_TF32",
    "int16": "XPU_PADDLE_FC_INT16",
}


def error(arithmetic, outlier):
    images[0, 0] = outlier
    x, y = (paddle.to_tensor(matrix, "float32", place="xpu") for matrix in (images, weights))
    with mock.patch.dict(os.environ, {VARIABLES[arithmetic]: "1"}):
        result = paddle.matmul(x, y).numpy()[1:]
    return float(np.abs(result - exact).max() / np.abs(exact).max())


outliers = [1, 10, 100, 1_000, 10_000, 100_000]
errors = {name: [error(name, outlier) for outlier in outliers] for name in VARIABLES}
for name, values in errors.items():
    print(f"{name}: {values[0]:.1e} without the outlier, {values[-1]:.1e} with the largest")

# %%
# On well-scaled data, int16 beats tf32, since it has more bits. But its scale is set by the largest
# value, so the outlier ruins every other image, until nothing is left. tf32 does not notice it.
#
# >>> sorted(errors, key=lambda name: errors[name][0])
# ['float32', 'int16', 'tf32']
# >>> errors["int16"][-1], errors["tf32"][-1] == errors["tf32"][0] < 0.001
# (1.0, True)

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 3), layout="constrained")
for name, values in errors.items():
    plt.loglog(outliers, values, "o-", label=name)
plt.gca().set(title="Error on an emulated XPU", xlabel="the outlier", ylabel="relative error")
plt.legend()
