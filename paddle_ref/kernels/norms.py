"""The norms of vectors and of matrices."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Ints, Operand, lowers
from paddle_ref.kernels.reduction import reduced_shape, with_axes
from paddle_ref.kernels.shapes import like_first


@kernel(error=[SUMS])
def p_norm(x: Array, *, order: float, axes: Shape, keepdim: bool) -> Array:
    """The order 0 counts the elements that are not zero. An infinite one takes an extreme."""
    if order == 0:
        return (x != 0).sum(axes, keepdims=keepdim).astype(x.dtype)
    if order == math.inf:
        return np.abs(x).max(axes, keepdims=keepdim, initial=0)
    if order == -math.inf:
        return np.abs(x).min(axes, keepdims=keepdim, initial=np.inf)
    return (np.abs(x) ** order).sum(axes, keepdims=keepdim) ** (1 / order)


@lowers(
    p_norm, shape=lambda x, asvector, **options: reduced_shape(x, reduce_all=asvector, **options)
)
def _p_norm(
    op: str,
    x: Operand,
    *,
    porder: float = 2.0,
    axis: int = -1,
    epsilon: float = 1e-12,
    keepdim: bool = False,
    asvector: bool = False,
) -> Any:
    """Paddle's gradient adds ``epsilon`` to a divisor. Ours handles a zero norm as a
    special case.
    """
    axes = checks.axes_of(op, () if asvector else axis, x.ndim)
    return {"order": porder, "axes": axes, "keepdim": keepdim}


@gradient(p_norm)
def p_norm_grad(
    x: Array, out: Array, out_grad: Array, *, order: float, axes: Shape, keepdim: bool
) -> Array:
    if order == 0:
        return np.zeros_like(x)
    length, signed = with_axes(out, axes, keepdim), with_axes(out_grad, axes, keepdim) * np.sign(x)
    if math.isinf(order):
        return signed * (np.abs(x) == length)
    share = np.abs(x) / np.where(length == 0, 1, length)
    return signed * np.where(share == 0, 1, share) ** (order - 1) * (length != 0)


@kernel(error=[SUMS])
def frobenius_norm(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return p_norm(x, order=2, axes=axes, keepdim=keepdim)


@lowers(
    frobenius_norm, shape=lambda x, keep_dim, **rest: reduced_shape(x, keepdim=keep_dim, **rest)
)
def _frobenius_norm(
    op: str, x: Operand, *, axis: Ints, keep_dim: bool = False, reduce_all: bool = False
) -> Any:
    return {"axes": checks.axes_of(op, () if reduce_all else axis, x.ndim), "keepdim": keep_dim}


@gradient(frobenius_norm)
def frobenius_norm_grad(
    x: Array, out: Array, out_grad: Array, *, axes: Shape, keepdim: bool
) -> Array:
    return p_norm_grad(x, out, out_grad, order=2, axes=axes, keepdim=keepdim)


@kernel(shape=like_first, error=[SUMS])
def clip_by_norm(x: Array, *, max_norm: float) -> Array:
    """``x``, scaled down if its L2 norm exceeds ``max_norm``."""
    return x * (max_norm / np.maximum(np.sqrt(np.square(x).sum()), max_norm))


@lowers(clip_by_norm)
def _clip_by_norm(op: str, x: Operand, *, max_norm: float) -> Any:
    if not max_norm > 0:
        raise InvalidArgument(f"{op}: the norm must be positive, but it is {max_norm}.")
    return {"max_norm": max_norm}
