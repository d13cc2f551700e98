"""Linear maps, table look-ups and dropout."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply, overwrite
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.arithmetic import add, matmul
from paddle_ref.eager.ops.creation import to_tensor
from paddle_ref.eager.ops.indexing import setitem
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
    return out if bias is None else add(out, bias.astype(out.dtype))  # under auto_cast too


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
    if sparse:  # the gradient is dense all the same, but Adam's lazy_mode asks
        vars(weight)["_is_sparse"] = True
    if max_norm is not None:
        _shorten_rows(weight, x.flatten(), max_norm, norm_type)
    out = apply(op, x, weight, padding_idx=-1 if padding_idx is None else padding_idx)
    if not scale_grad_by_freq:
        return out
    ids = x.numpy()
    shares = to_tensor(1 / np.bincount(ids.ravel())[ids][..., None], out.dtype, out.place)
    return out.detach() + (out - out.detach()) * shares  # the same values, with a smaller slope


@no_grad
def _shorten_rows(weight: Tensor, ids: Tensor, max_norm: float, norm_type: float) -> None:
    rows = apply("embedding", ids, weight)
    norms = rows.abs().pow(norm_type).sum(1, keepdim=True).pow(1 / norm_type)
    setitem(weight, ids, (norms > max_norm).where(rows * max_norm / (norms + 1e-7), rows))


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
    """With ``axis``, one draw decides for a whole slice along the other axes."""
    shape, p = shape_of("dropout", x), checks.number("dropout", "p", p)
    modes = ["upscale_in_train", "downscale_in_infer"]
    upscales = checks.one_of("dropout", "mode", mode, modes) == modes[0]
    if not 0 <= p <= 1:
        raise InvalidArgument(f"dropout: p must be from 0 to 1, but it is {p}.")
    if p == 0:
        return x
    attrs = {
        "p": p,
        "is_test": not training,
        "mode": modes[0] if upscales else "downgrade_in_infer",
    }
    if axis is None or not training:
        out = apply("dropout", x, **attrs)[0]
    else:
        axes = checks.axes_of("dropout", axis, len(shape))
        ones = (
            x.detach().sum([each for each in range(x.ndim) if each not in axes], keepdim=True)
            if len(axes) < x.ndim
            else x.detach()
        )
        out = x * apply("dropout", apply("full_like", ones, value=1), **attrs)[0]
    return overwrite("dropout", x, out) if inplace else out
