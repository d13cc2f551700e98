"""Linear maps and table look-ups."""

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.arithmetic import add, matmul
from paddle_ref.eager.tensor import Tensor, shape_of


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """``x @ weight + bias``. Paddle's weight is [in, out]."""
    if shape_of("linear", x)[-1:] != shape_of("linear", weight)[-2:][:1]:
        raise InvalidArgument(
            f"linear: the last axis of x, {x.shape}, must match the rows of weight, {weight.shape}."
        )
    out = matmul(x, weight)
    return out if bias is None else add(out, bias)


def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
    name: str | None = None,
) -> Tensor:
    """The rows of ``weight`` that ``x`` names. Row ``padding_idx`` is zero and never learns."""
    op = "embedding"
    checks.left_at_default(op, max_norm=max_norm is None, scale_grad_by_freq=not scale_grad_by_freq)
    rows, _ = checks.require_rank(op, "weight", weight, ["rows", "width"])
    checks.require_integers(op, "x", x)
    return apply(op, x, weight, padding_idx=padding_row(padding_idx, rows))


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise InvalidArgument(f"embedding: padding_idx {padding_idx} is outside {rows} rows.")
    return padding_idx if padding_idx is None else padding_idx % rows
