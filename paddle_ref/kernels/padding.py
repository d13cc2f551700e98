"""Padding: a constant around a tensor, or its own elements mirrored, repeated or wrapped."""

import numpy as np

from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel

_NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@kernel(ALL_DTYPES, only_moves=True)
def pad(x: Array, *, margins: tuple[Shape, ...], mode: str, value: float) -> Array:
    if mode == "constant":
        return np.pad(x, np.array(margins), constant_values=np.asarray(value).astype(x.dtype))
    return x[_sources(x.shape, margins, mode)]


@gradient(pad)
def pad_grad(out_grad: Array, *, x_shape: Shape, margins: tuple[Shape, ...], mode: str) -> Array:
    if mode == "constant":
        inner = [slice(a, a + size) for size, (a, _) in zip(x_shape, margins, strict=True)]
        return out_grad[*inner].copy()
    x_grad = np.zeros(x_shape, out_grad.dtype)
    np.add.at(x_grad, _sources(x_shape, margins, mode), out_grad)
    return x_grad


alias("pad3d", "pad")


def _sources(shape: Shape, margins: tuple[Shape, ...], mode: str) -> tuple[Array, ...]:
    """For each element of the result, the element that it copies."""
    axes = zip(shape, margins, strict=True)
    return np.ix_(*(np.pad(np.arange(n), m, _NUMPY_MODES[mode]) for n, m in axes))  # type: ignore[call-overload]
