"""Dropout. The seed is an argument, so every device drops the same elements."""

import numpy as np

from paddle_ref.kernels.define import Array, Shape, gradient, kernel


@kernel(as_is=("mask",), outputs=("out", "mask"))
def dropout(x: Array, *, p: float, factor: float, shape: Shape, seed: int) -> tuple[Array, Array]:
    """The mask has this ``shape`` and is broadcast. What is kept is multiplied by ``factor``."""
    mask = np.asarray(np.random.default_rng(seed).random(shape, np.float32) >= p, np.uint8)
    return dropout_grad(mask, x, factor=factor), mask


@gradient(dropout)
def dropout_grad(mask: Array, out_grad: Array, *, factor: float) -> Array:
    return np.where(mask, out_grad * factor, 0)
