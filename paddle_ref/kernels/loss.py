"""Losses and labels. Cross-entropy is fused with its softmax, which simplifies the gradient."""

from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.kernels.activation import log_softmax
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SATURATING, SUMS
from paddle_ref.kernels.indexing import first_outside
from paddle_ref.kernels.lowering import Call, Launch, Operand, lowers
from paddle_ref.kernels.shapes import like_first, with_sizes


@kernel(as_is=("label",), outputs=("softmax", "loss"), error=[SATURATING])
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


@lowers(
    cross_entropy_with_softmax,
    shape=lambda x, label, axis, **_: [x.shape, with_sizes(x.shape, axis, 1)],
)
def _cross_entropy_with_softmax(
    op: str,
    logits: Operand,
    label: Operand,
    *,
    soft_label: bool = False,
    use_softmax: Literal[True] = True,
    ignore_index: int = -100,
    axis: int = -1,
) -> Any:
    axis, shape = checks.axis_of(op, axis, logits.ndim), logits.shape
    if not soft_label:
        checks.require_integers(op, "label", label)
        shape = (*shape[:axis], 1, *shape[axis + 1 :])
    checks.require_shape(op, "label", label, shape)
    return {"soft_label": soft_label, "ignore_index": ignore_index, "axis": axis}


def _softmax(logits: Array, softmax: Array, *, axis: int, **_: Any) -> dict[str, Array]:
    """Backward keeps no ``logits``. Here they are zeros, which stand for a change in them."""
    changed = softmax * np.exp(logits)
    return {"softmax": changed / changed.sum(axis, keepdims=True)}


@gradient(cross_entropy_with_softmax, recompute=_softmax)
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


@kernel(as_is=("prior",), shape=like_first)
def label_smooth(label: Array, prior: Array | None, *, epsilon: float) -> Array:
    share = 1 / label.shape[-1] if prior is None else prior.astype(label.dtype)
    return (1 - epsilon) * label + epsilon * share


@lowers(label_smooth)
def _label_smooth(op: str, label: Operand, prior: Operand | None = None, *, epsilon: float) -> Any:
    if not label.ndim or not 0 <= epsilon <= 1:
        raise InvalidArgument(f"{op}: label needs an axis, and epsilon must be from 0 to 1.")
    if prior and prior.size != label.shape[-1]:
        raise InvalidArgument(f"{op}: the prior does not suit the shape {list(label.shape)}.")
    return Launch({"epsilon": epsilon}, [label, prior and Call("reshape", prior, shape=[-1])])


@gradient(label_smooth)
def label_smooth_grad(out_grad: Array, *, epsilon: float) -> Array:
    return (1 - epsilon) * out_grad


@kernel(as_is=("indices", "label"), wide=("accuracy",), outputs=("accuracy", "correct", "total"))
def accuracy(scores: Array, indices: Array, label: Array) -> tuple[Array, Array, Array]:
    """``indices`` has each sample's best classes. Their ``scores`` only decide the dtype."""
    correct, total = (indices == label).any(1).sum(), len(label)
    share = np.array(correct / max(total, 1), np.float32)
    return share, np.array(correct, np.int32), np.array(total, np.int32)


@lowers(accuracy, shape=lambda *operands: [(), (), ()])
def _accuracy(op: str, scores: Operand, indices: Operand, label: Operand) -> Any:
    batch, _ = checks.require_rank(op, "indices", indices, ["batch", "k"])
    return Launch({}, [scores, indices, Call("reshape", label, shape=[batch, 1])])


@kernel(as_is=("label", "weight"), error=[SUMS])
def nll_loss(
    x: Array, label: Array, weight: Array | None, *, ignore_index: int, reduction: str
) -> Array:
    """Minus the score of each sample's class. Axis 1 of ``x`` has the classes."""
    classes, shares = _label_shares(label, weight, x.shape[1], x.dtype, ignore_index, reduction)
    loss = np.where(shares == 0, 0, -np.take_along_axis(x, classes[:, None], 1)[:, 0] * shares)
    return loss if reduction == "none" else loss.sum()


@lowers(
    nll_loss, shape=lambda x, label, _, reduction, **__: label.shape if reduction == "none" else ()
)
def _nll_loss(
    op: str,
    x: Operand,
    label: Operand,
    weight: Operand | None,
    *,
    ignore_index: int = -100,
    reduction: Literal["mean", "sum", "none"] = "mean",
) -> Any:
    batch, classes = checks.with_rank(op, "input", x.shape[:2], ["batch", "classes"])
    checks.require_integers(op, "label", label)
    checks.require_shape(op, "label", label, (batch, *x.shape[2:]))
    if weight:
        checks.require_shape(op, "weight", weight, (classes,))
    return {"ignore_index": ignore_index, "reduction": reduction}


@gradient(nll_loss)
def nll_loss_grad(
    label: Array,
    weight: Array | None,
    out_grad: Array,
    *,
    x_shape: Shape,
    ignore_index: int,
    reduction: str,
) -> Array:
    classes, shares = _label_shares(
        label, weight, x_shape[1], out_grad.dtype, ignore_index, reduction
    )
    x_grad = np.zeros(x_shape, out_grad.dtype, like=out_grad)
    np.put_along_axis(x_grad, classes[:, None], (-out_grad * shares)[:, None], 1)
    return x_grad


def _label_shares(
    label: Array, weight: Array | None, classes: int, dtype: Any, ignore_index: int, reduction: str
) -> tuple[Array, Array]:
    """Each label, or class 0 if it is ignored, and how much it counts in the loss."""
    counted = label != ignore_index
    if (bad := first_outside(label[counted], 0, classes)) is not None:
        raise OutOfRange(f"nll_loss: label {bad} is outside the {classes} classes.")
    shares = (counted if weight is None else weight[label * counted] * counted).astype(dtype)
    return (
        label * counted,
        shares / shares.sum() if reduction == "mean" and shares.any() else shares,
    )
