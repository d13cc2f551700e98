"""Losses, and the labels that they take."""

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.arithmetic import square, subtract, where
from paddle_ref.eager.tensor import Tensor

_REDUCTIONS = ["mean", "sum", "none"]


def cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    soft_label: bool = False,
    axis: int = -1,
    use_softmax: bool = True,
    label_smoothing: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """``label`` holds class numbers, or with ``soft_label`` a probability for each class.

    As in Paddle, a mean without ``weight`` counts ignored rows if ``ignore_index`` is negative.
    """
    op = "cross_entropy"
    checks.one_of(op, "reduction", reduction, _REDUCTIONS)
    if not shape_of(op, input):
        raise InvalidArgument(f"{op}: input needs an axis of classes, but it is 0-d.")
    axis = checks.axis_of(op, axis, input.ndim)
    lacks_axis = len(shape_of(op, label)) < input.ndim and not label_smoothing
    is_soft = bool(soft_label or (label_smoothing and label.dtype.kind == "float"))
    label = _checked_label(input, label, is_soft, axis)
    shares = label.not_equal(ignore_index) if ignore_index >= 0 and not is_soft else None
    if label_smoothing or weight is not None or not use_softmax:
        label = _probabilities(input, label, is_soft, axis, ignore_index, label_smoothing)
        is_soft = True

    if use_softmax:
        attrs = {"soft_label": is_soft, "ignore_index": ignore_index, "axis": axis}
        loss = apply("cross_entropy_with_softmax", input, label, **attrs)[1]
    else:
        loss = (label * where(label.equal(0), 1, input).log()).sum(axis, keepdim=True).neg()
    if weight is not None:
        checks.require_shape(op, "weight", weight, (input.shape[axis],))
        by_class = weight.reshape([-1] + [1] * (input.ndim - axis - 1))
        shares = (label * by_class).sum(axis, keepdim=True)
        loss = loss * shares
    if reduction == "mean" and shares is not None:
        total = shares.astype(loss.dtype).sum()
        return loss.sum() / where(total.equal(0), 1, total)
    return _reduced(loss.squeeze(axis) if lacks_axis else loss, reduction)


def _checked_label(input: Tensor, label: Tensor, is_soft: bool, axis: int) -> Tensor:
    op = "cross_entropy"
    if is_soft:
        checks.require_shape(op, "a soft label", label, input._dense.shape)
        checks.same_dtype(op, [input, label])
        return label
    label = label if label.dtype.kind == "int" else label.astype("int64")
    before, after = input.shape[:axis], input.shape[axis + 1 :]
    if label.shape not in ([*before, *after], [*before, 1, *after]):
        raise InvalidArgument(
            f"{op}: an input of shape {input.shape} needs a label of shape "
            f"{[*before, *after]}, but it has {label.shape}."
        )
    return label.unsqueeze(axis) if label.ndim < input.ndim else label


def _probabilities(
    input: Tensor, label: Tensor, is_soft: bool, axis: int, ignore_index: int, smoothing: float
) -> Tensor:
    """Each label as a smoothed probability for each class. An ignored one is all zeros."""
    classes = input.shape[axis]
    if is_soft:
        return label.scale(1 - smoothing, smoothing / classes)
    counted = label.not_equal(ignore_index)
    try:
        hot = one_hot(where(counted, label, 0), classes).transpose(axis, -1).squeeze(-1)
    except InvalidArgument as error:
        raise OutOfRange(str(error).replace("one_hot", "cross_entropy")) from None
    return where(counted, hot.astype(input.dtype).scale(1 - smoothing, smoothing / classes), 0)


def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    return _reduced(square(_difference("mse_loss", input, label, reduction)), reduction)


def l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    return _reduced(_difference("l1_loss", input, label, reduction).abs(), reduction)


def one_hot(x: Tensor, num_classes: int = -1, name: str | None = None) -> Tensor:
    checks.require_integers("one_hot", "x", x)
    return apply(
        "one_hot",
        x,
        num_classes=x.max() + 1 if type(num_classes) is int and num_classes == -1 else num_classes,
    )


def label_smooth(
    label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1, name: str | None = None
) -> Tensor:
    return apply("label_smooth", label, prior_dist, epsilon=epsilon)


def _difference(op: str, input: Tensor, label: Tensor, reduction: str) -> Tensor:
    checks.one_of(op, "reduction", reduction, _REDUCTIONS)
    return subtract(checks.tensor(op, input), checks.tensor(op, label))


def _reduced(loss: Tensor, reduction: str) -> Tensor:
    if reduction == "none":
        return loss
    return loss.mean() if reduction == "mean" else loss.sum()
