"""Losses, and the labels that they take."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.dtype import HALVES, float16, float32
from paddle_ref.core.errors import InvalidArgument, OutOfRange
from paddle_ref.dispatch.amp import current_policy
from paddle_ref.dispatch.hints import inner_steps
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.arithmetic import square, subtract, where
from paddle_ref.eager.tensor import Tensor

REDUCTIONS = ["mean", "sum", "none"]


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
    """The cross-entropy loss, by default of the softmax of ``input``. ``label`` holds class numbers
    or, with ``soft_label``, a probability for each class.

    As in Paddle, a mean without ``weight`` counts ignored rows if ``ignore_index`` is negative.
    """
    op = "cross_entropy"
    checks.one_of(op, "reduction", reduction, REDUCTIONS)
    if not 0 <= label_smoothing <= 1:
        raise InvalidArgument(f"{op}: label_smoothing must be from 0 to 1, not {label_smoothing}.")
    if not shape_of(op, input):
        raise InvalidArgument(f"{op}: input needs an axis of classes, but it is 0-d.")
    axis = checks.axis_of(op, axis, input.ndim)
    lacks_axis = len(shape_of(op, label)) < input.ndim and not label_smoothing
    is_soft = bool(soft_label or (label_smoothing and label.dtype.kind == "float"))
    if current_policy.get() and {input.dtype, label.dtype} in ({float32, each} for each in HALVES):
        input, label = input.astype(float32), label.astype(float32)  # mixed precision promotes
    label = _checked_label(input, label, is_soft, axis)
    if weight is not None:
        checks.require_shape(op, "weight", weight, (input.shape[axis],))
    leaves_out = ignore_index >= 0 and not is_soft
    if label_smoothing:
        label, is_soft = _smoothed(input, label, axis, ignore_index, label_smoothing), True
    elif not is_soft:
        counted = label.not_equal(ignore_index)
        classes = counted.cast(label.dtype) * label  # an ignored label becomes class 0

    if use_softmax:
        attrs = {"soft_label": is_soft, "ignore_index": ignore_index, "axis": axis}
        loss = apply("cross_entropy_with_softmax", input, label, **attrs)[1]
    else:
        wanted = label if is_soft else _smoothed(input, label, axis, ignore_index, 0)
        loss = (wanted * where(wanted.equal(0), 1, input).log()).sum(axis, keepdim=True).neg()

    shares = None  # how much each sample counts in a mean
    if weight is not None:
        if is_soft:
            shares = _classes_last(label, axis).cast(weight.dtype) @ weight
        else:
            chosen = apply("gather_nd", weight, _classes_last(classes, axis))
            shares = chosen * counted.cast(loss.dtype).squeeze(axis)
        shares = shares.reshape(loss.shape)
        loss = loss.cast(shares.dtype) * shares if is_soft else loss * shares.cast(loss.dtype)
    if reduction == "mean" and leaves_out and (is_soft or shares is None):
        counted = label.sum(axis, keepdim=True).not_equal(0) if is_soft else counted
        counted = counted.cast(loss.dtype)
        shares = counted if shares is None else counted * shares
    if reduction == "mean" and shares is not None:
        # As in Paddle, only a mean that leaves out rows guards its sum against overflow.
        wide = float32 if loss.dtype is float16 and leaves_out else None
        total = (shares.astype(wide) if wide and weight is None else shares).sum()
        total = total + total.equal(0).cast(total.dtype)  # no sample: 0, not NaN
        if wide:
            return (loss.sum(dtype=wide) / total.astype(wide)).astype(loss.dtype)
        return loss.sum() / total
    return reduced(loss.squeeze(axis) if lacks_axis and reduction == "none" else loss, reduction)


def _checked_label(input: Tensor, label: Tensor, is_soft: bool, axis: int) -> Tensor:
    op = "cross_entropy"
    if is_soft:
        checks.require_shape(op, "a soft label", label, tuple(input.shape))
        checks.same_dtype(op, [input, label])
        return label
    label = label if label.dtype.kind == "int" else label.astype("int64")
    before, after = input.shape[:axis], input.shape[axis + 1 :]
    if label.shape != [*before, *[1] * (label.ndim == input.ndim), *after]:
        raise InvalidArgument(
            f"{op}: an input of shape {input.shape} needs a label of shape "
            f"{[*before, *after]}, but it has {label.shape}."
        )
    return label.unsqueeze(axis) if label.ndim < input.ndim else label


def _classes_last(x: Tensor, axis: int) -> Tensor:
    others = [each for each in range(x.ndim) if each != axis]
    return x if axis == x.ndim - 1 else x.transpose([*others, axis])


def _smoothed(input: Tensor, label: Tensor, axis: int, ignore_index: int, epsilon: float) -> Tensor:
    """Each label as a smoothed probability for each class. An ignored one is all zeros."""
    last = input.ndim - 1
    back = [*range(axis), last, *range(axis, last)]
    if label.dtype.kind == "float":
        smooth = label_smooth(_classes_last(label, axis), epsilon=epsilon)
        return smooth if axis == last else smooth.transpose(back)
    with inner_steps():  # Paddle does not look for ignored labels here
        counted = label.not_equal(ignore_index)
        label = where(counted, label, 0)
    try:
        smooth = label_smooth(one_hot(label.squeeze(axis), input.shape[axis]), epsilon=epsilon)
    except InvalidArgument as error:
        raise OutOfRange(str(error).replace("one_hot", "cross_entropy")) from None
    smooth = (smooth if axis == last else smooth.transpose(back)).astype(input.dtype)
    with inner_steps():
        return where(counted, smooth, 0)


def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Any:
    """The older form of ``cross_entropy``. It gives each sample's loss, and the softmax."""
    axis = checks.axis_of("cross_entropy", axis, checks.tensor("cross_entropy", logits).ndim)
    label = _checked_label(logits, checks.tensor("cross_entropy", label), soft_label, axis)
    attrs = {"soft_label": soft_label, "ignore_index": ignore_index, "axis": axis}
    softmax, loss = apply("cross_entropy_with_softmax", logits, label, **attrs)
    return (loss, softmax.detach()) if return_softmax else loss


def nll_loss(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """Minus the score of each sample's class. After ``log_softmax``, that is the cross-entropy."""
    op, attrs = "nll_loss", {"ignore_index": ignore_index, "reduction": reduction}
    if checks.tensor(op, input).ndim == 2 and shape_of(op, label)[1:] == (1,):
        label = label.squeeze(1)
    if input.ndim in (0, 1, 2, 4):
        return apply(op, input, label, weight, **attrs)
    # Paddle's kernel takes only rows or images.
    checks.require_rank(op, "label", label, ["size"] * (input.ndim - 1))
    loss = apply(op, input.reshape([0, 0, 1, -1]), label.reshape([0, 1, -1]), weight, **attrs)
    return loss.reshape(label.shape) if reduction == "none" else loss


def ctc_loss(
    log_probs: Tensor,
    labels: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    reduction: str = "mean",
    norm_by_times: bool = False,
    zero_infinity: bool = False,
) -> Tensor:
    """The loss for labels that are not aligned with the steps, as in reading text or speech.

    ``log_probs`` is [steps, batch, classes], and need not be normalized. The mean first divides
    each loss by the length of its label. A label that is too long for its input costs 0.
    """
    checks.one_of("ctc_loss", "reduction", reduction, REDUCTIONS)
    inputs = log_probs, labels, input_lengths, label_lengths
    loss = apply("warpctc", *inputs, blank=blank, norm_by_times=norm_by_times).squeeze(-1)
    if reduction == "mean":
        return (loss / label_lengths.astype(loss.dtype)).mean()
    return reduced(loss, reduction)


def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The squared differences between ``input`` and ``label``: by default, their mean."""
    squares = square(_difference("mse_loss", input, label, reduction))
    return squares.mean() if reduction == "mean" else reduced(squares, reduction)


def l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The absolute difference between a prediction and its label."""
    return reduced(_difference("l1_loss", input, label, reduction).abs(), reduction)


def one_hot(x: Tensor, num_classes: int = -1, name: str | None = None) -> Tensor:
    """Turn each integer into a vector of ``num_classes`` numbers: 1 at that index, 0 elsewhere."""
    checks.require_integers("one_hot", "x", x)
    return apply(
        "one_hot",
        x,
        num_classes=x.max() + 1 if type(num_classes) is int and num_classes == -1 else num_classes,
    )


def label_smooth(
    label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1, name: str | None = None
) -> Tensor:
    """``(1 - epsilon) * label + epsilon * prior_dist``. By default the prior is uniform."""
    return apply("label_smooth", label, prior_dist, epsilon=epsilon)


def _difference(op: str, input: Tensor, label: Tensor, reduction: str) -> Tensor:
    checks.one_of(op, "reduction", reduction, REDUCTIONS)
    return subtract(checks.tensor(op, input), checks.tensor(op, label))


def reduced(loss: Tensor, reduction: str) -> Tensor:
    if reduction == "none":
        return loss
    return apply("mean_all", loss) if reduction == "mean" else loss.sum()
