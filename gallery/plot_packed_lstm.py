"""
Packed against plain LSTM
=========================

Does packing the weights once change the result, and what does it save? We run one LSTM on each
library that this machine has. Packing is done by the CPU's libraries, so the hint below also
asks for the CPU: on a card, the inputs go to the host and the results come back.

The LSTM reads handwritten digits column by column. They come from "Optical Recognition of
Handwritten Digits" by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

# needs: simd

# %%
# Four sequences of 48 steps make a small batch, which is where packing helps the most.

import timeit
from functools import partial
from importlib.resources import files

import numpy as np

import paddle_ref as paddle

digits = np.loadtxt(files("paddle_ref") / "data/digits.csv.gz", delimiter=",", max_rows=24)
columns = digits[:, :64].reshape(24, 8, 8).transpose(0, 2, 1) / 16
x = paddle.to_tensor(columns.reshape(4, 48, 8), dtype="float32")
paddle.seed(0)
lstm = paddle.nn.LSTM(8, 512)


@paddle.no_grad()
def run(library):
    with paddle.kernel_hint(force_cpu=True, library=library):
        return lstm(x)[0]


outputs = {}
for library in ["plain", "mkl", "simd"]:
    try:
        outputs[library] = run(library)
    except RuntimeError as missing:  # oneMKL is optional
        print(missing)

# %%
# Every library gives the same outputs as the specification, and returns them on the device that the
# input is on.
#
# >>> len(outputs) > 1
# True
# >>> all(paddle.allclose(out, outputs["plain"], atol=1e-6) for out in outputs.values())
# True
# >>> {out.place for out in outputs.values()} == {x.place}
# True
#
# The timings depend on the machine that built this page, so they are shown but not checked.

milliseconds = {}
for library in outputs:
    milliseconds[library] = 1000 * min(timeit.repeat(partial(run, library), number=1, repeat=5))
    print(f"{library}: {milliseconds[library]:.1f} ms")

# %%
# A shorter bar is faster. The first call, which packed the weights, is not included in the timings.

import matplotlib.pyplot as plt

plt.figure(figsize=(6, 2), layout="constrained")
plt.barh(list(milliseconds), list(milliseconds.values()))
plt.gca().set(title="LSTM inference: 48 steps, batch 4, hidden size 512", xlabel="milliseconds")
