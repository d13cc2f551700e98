"""The Acme A1, an imaginary card. NumPy stands in for its driver."""

import numpy as np

from paddle_ref import plugin


class Buffer:
    """Memory on the card. Dispatch reads only its shape, dtype and size."""

    def __init__(self, values):
        self.values = values
        self.shape, self.dtype, self.nbytes = values.shape, values.dtype, values.nbytes


class Acme(plugin.Backend):
    name = "acme"
    emulated = True

    def cards(self):
        return [plugin.Card("Acme A1", physical_id=0, capacity=0)]  # 0: memory is not counted

    def upload(self, array, card):
        return Buffer(np.array(array, order="C"))

    def download(self, data):
        return np.array(data.values, order="C")

    def write(self, target, source):
        target.values[...] = source.values

    def shares_memory(self, a, b):
        return np.may_share_memory(a.values, b.values)

    def launch(self, kernel, card, inputs, attrs):
        arrays = [buffer and buffer.values for buffer in inputs]
        results = super().launch(kernel, card, arrays, attrs)
        return [None if result is None else Buffer(result) for result in results]


def add(x, y):
    return np.add(x, y)


def matmul(x, y):
    return np.matmul(x, y)


def tanh(x):
    return np.tanh(x)


def tanh_grad(out, out_grad):
    return out_grad * (1 - out * out)


def softmax(x, *, axis):
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


def dropout(x, *, p, factor, shape, seed):
    mask = np.random.default_rng(seed).random(shape, np.float32) >= p
    return np.where(mask, x * factor, 0), mask.astype(np.uint8)


def sgd(param, grad, *, learning_rate):
    return param - learning_rate * grad


OWN = [add, matmul, tanh, tanh_grad, softmax, dropout, sgd]
VIEWS = ["reshape", "flatten", "squeeze", "unsqueeze", "transpose", "slice"]
BORROWED = [*VIEWS, "assign", "full", "sum", "embedding_grad", "layer_norm", "adam", "rnn"]


def borrowed(op):
    """The specification's kernels of an op, one for each group of dtypes."""
    return [k for k in plugin.registered_kernels(op, "cpu") if k.library == "plain"]


def register():
    plugin.register_backend(Acme())
    for op in BORROWED:
        for kernel in borrowed(op):
            plugin.register_kernel(op, kernel.function, device="acme", dtypes=kernel.dtypes)
    for function in OWN:
        plugin.register_kernel(function.__name__, function, device="acme", dtypes=["float32"])
