"""Losses."""

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.arithmetic import square, subtract
from paddle_ref.eager.tensor import Tensor, shape_of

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
    """``label`` holds class numbers, or with ``soft_label`` a probability for each class."""
    op = "cross_entropy"
    checks.one_of(op, "reduction", reduction, _REDUCTIONS)
    checks.left_at_default(
        op, weight=weight is None, use_softmax=use_softmax, label_smoothing=not label_smoothing
    )
    if not shape_of(op, input):
        raise InvalidArgument(f"{op}: input needs an axis of classes, but it is 0-d.")
    axis = checks.axis_of(op, axis, input.ndim)
    lacks_axis = len(shape_of(op, label)) < input.ndim
    if soft_label:
        checks.require_shape(op, "a soft label", label, input._dense.shape)
        checks.same_dtype(op, [input, label])
    else:
        checks.require_integers(op, "label", label)
        before, after = input.shape[:axis], input.shape[axis + 1 :]
        if label.shape not in ([*before, *after], [*before, 1, *after]):
            raise InvalidArgument(
                f"{op}: an input of shape {input.shape} needs a label of shape "
                f"{[*before, *after]}, but it has {label.shape}."
            )
        label = label.unsqueeze(axis) if lacks_axis else label

    attrs = {"soft_label": bool(soft_label), "ignore_index": ignore_index, "axis": axis}
    _, loss = apply("cross_entropy_with_softmax", input, label, **attrs)
    # Paddle leaves ignored labels out of the count only if ignore_index is not negative.
    if reduction == "mean" and ignore_index >= 0 and not soft_label:
        return loss.sum() / label.not_equal(ignore_index).astype(loss.dtype).sum().clip(1)
    return _reduced(loss.squeeze(axis) if lacks_axis else loss, reduction)


def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    checks.one_of("mse_loss", "reduction", reduction, _REDUCTIONS)
    checks.broadcast("mse_loss", shape_of("mse_loss", input), shape_of("mse_loss", label))
    return _reduced(square(subtract(input, label)), reduction)


def _reduced(loss: Tensor, reduction: str) -> Tensor:
    if reduction == "none":
        return loss
    return loss.mean() if reduction == "mean" else loss.sum()
