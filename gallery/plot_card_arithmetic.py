"""
int16 against tf32 against float32
==================================

How large is the error of a matrix product on each kind of card? We multiply images of handwritten
digits by random weights. Then we corrupt one pixel of one image, as a faulty sensor might.

The images come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0).
"""

# %%
# The emulated XPU has all three kinds of arithmetic, and an environment variable selects one of
# them. So this example always uses that card, no matter where it is started. We measure the error
# on the results of the other images: we compare them with float64, and divide the difference by the
# largest result.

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
# On well-scaled data, int16 is more accurate than tf32, because it has more bits. But its scale is
# set by the largest value. So the outlier destroys the precision of all the other images, until
# nothing is left of them. tf32 is not affected by the outlier.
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
