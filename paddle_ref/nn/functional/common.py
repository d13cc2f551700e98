"""Linear maps, table look-ups and dropout."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply, apply_inner, create, overwrite
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.arithmetic import add, matmul
from paddle_ref.eager.ops.creation import ones_like
from paddle_ref.eager.tensor import Tensor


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


def bilinear(
    x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None, name: str | None = None
) -> Tensor:
    """Output ``k`` of each sample is ``x1 @ weight[k] @ x2``, plus the bias."""
    return apply("bilinear", x1, x2, weight, bias)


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
    rows, _ = checks.require_rank(op, "weight", weight, ["rows", "width"])
    checks.require_integers(op, "x", x)
    padding_idx = padding_row(padding_idx, rows)
    if sparse:  # the gradient is still dense, but the optimizers read this mark
        vars(weight)["_is_sparse"] = True
    if max_norm is not None:
        _shorten_rows(weight, x, max_norm, norm_type)
    row = -1 if padding_idx is None else padding_idx
    if scale_grad_by_freq:
        return apply("embedding_with_scaled_gradient", x, weight, padding_idx=row)
    return apply(op, x, weight, padding_idx=row, sparse=sparse)


@no_grad
def _shorten_rows(weight: Tensor, ids: Tensor, max_norm: float, norm_type: float) -> None:
    apply_inner("embedding", ids, weight)  # it names an id that is out of range
    rows = weight.index_select(ids := ids.unique())
    norms = rows.norm(norm_type, 1, keepdim=True)
    factors = (norms > max_norm).where(max_norm / (norms + 1e-7), ones_like(norms))
    weight.scatter_(ids, rows * factors.expand_as(rows))


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise InvalidArgument(f"embedding: padding_idx {padding_idx} is outside {rows} rows.")
    return padding_idx if padding_idx is None else padding_idx % rows


def dropout(
    x: Tensor,
    p: Any = 0.5,
    axis: Any = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """In training, set each element to 0 with probability ``p``. With ``axis``, one random choice
    applies to a whole slice along the other axes.
    """
    x, p = checks.tensor("dropout", x), checks.number("dropout", "p", p)
    modes = ["upscale_in_train", "downscale_in_infer"]
    upscales = checks.one_of("dropout", "mode", mode, modes) == modes[0]
    if not 0 <= p <= 1:
        raise InvalidArgument(f"dropout: p must be from 0 to 1, but it is {p}.")
    if p == 0:
        return x
    if axis is None:
        phis_mode = mode if upscales else "downgrade_in_infer"
        out = apply("dropout", x, p=p, is_test=not training, mode=phis_mode)[0]
    elif training:
        out = _drop_slices(x, p, checks.axes_of("dropout", axis, x.ndim), upscales)
    else:
        out = x if upscales else x.scale(1 - p)
    return overwrite("dropout", x, out) if inplace and out is not x else out


def dropout2d(
    x: Tensor,
    p: float = 0.5,
    training: bool = True,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Dropout of whole channels of an image."""
    checks.one_of("dropout2d", "data_format", data_format, ["NCHW", "NHWC"])
    checks.require_rank("dropout2d", "x", x, data_format)
    return dropout(x, p, [0, data_format.index("C")], training)


def _drop_slices(x: Tensor, p: float, axes: tuple[int, ...], upscales: bool) -> Tensor:
    if p == 1:
        return x.scale(0.0)
    shape = [size if axis in axes else 1 for axis, size in enumerate(x.shape)]
    draws = create("uniform", x.place, shape=shape, min=0.0, max=1.0, dtype="float32")
    kept = draws.greater_equal(p).cast(x.dtype)
    return (x.scale(1 / (1 - p)) if upscales else x).cast(x.dtype) * kept
