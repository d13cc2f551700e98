"""Cross-entropy, fused with the softmax before it, whose slope then cancels."""

import numpy as np

from paddle_ref.core.errors import OutOfRange
from paddle_ref.kernels.activation import log_softmax
from paddle_ref.kernels.define import Array, gradient, kernel
from paddle_ref.kernels.indexing import first_outside


@kernel(as_is=("label",), outputs=("softmax", "loss"))
def cross_entropy_with_softmax(
    logits: Array, label: Array, *, soft_label: bool, ignore_index: int, axis: int
) -> tuple[Array, Array]:
    """A hard ``label`` has size 1 along ``axis``; a soft one has a weight for each class."""
    log_p = log_softmax(logits, axis=axis)
    if soft_label:
        return np.exp(log_p), -np.where(label == 0, 0, label * log_p).sum(axis, keepdims=True)
    counted, classes = label != ignore_index, logits.shape[axis]
    if (bad := first_outside(label[counted], 0, classes)) is not None:
        raise OutOfRange(
            f"cross_entropy: label {bad} is outside the {classes} classes, 0 to {classes - 1}."
        )
    picked = np.take_along_axis(log_p, label * counted, axis)
    return np.exp(log_p), np.where(counted, -picked, 0)


@gradient(cross_entropy_with_softmax)
def cross_entropy_with_softmax_grad(
    label: Array,
    softmax: Array,
    loss_grad: Array,
    *,
    soft_label: bool,
    ignore_index: int,
    axis: int,
) -> Array:
    if soft_label:
        # Labels sum to one, but for an ignored sample, whose labels are all zero.
        return loss_grad * (softmax * label.any(axis, keepdims=True) - label)
    counted = label != ignore_index
    one_hot = np.zeros_like(softmax)
    np.put_along_axis(one_hot, label * counted, 1, axis)
    return np.where(counted, loss_grad * (softmax - one_hot), 0)
