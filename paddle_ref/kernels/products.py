"""Products of many elements. Their gradients are also right where an element is zero."""

from typing import Any, Literal

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import FLOATS, int32, int64
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Call, Operand, lowers
from paddle_ref.kernels.reduction import along_axes, cumsum_grad, reduced_shape, with_axes
from paddle_ref.kernels.shapes import like_first


@kernel([*FLOATS, int32, int64], error=[SUMS])
def prod(x: Array, *, axes: Shape, keepdim: bool) -> Array:
    return x.prod(axes, dtype=x.dtype, keepdims=keepdim)


lowers(prod, shape=reduced_shape)(along_axes)


@gradient(prod)
def prod_grad(x: Array, out_grad: Array, *, axes: Shape, keepdim: bool) -> Array:
    """An element's derivative is the product of the others. Division would fail at a zero."""
    is_zero = np.asarray(x == 0)
    others_are_nonzero = is_zero.sum(axes, keepdims=True) == is_zero
    nonzero = np.where(is_zero, 1, x)
    slope = nonzero.prod(axes, keepdims=True) / nonzero * others_are_nonzero
    return with_axes(out_grad, axes, keepdim) * slope


@kernel([*FLOATS, int32, int64], shape=like_first, error=[SUMS])
def cumprod(x: Array, *, dim: int) -> Array:
    return x.cumprod(dim, dtype=x.dtype)


@lowers(cumprod)
def _cumprod(
    op: str,
    x: Operand,
    *,
    dim: int,
    exclusive: Literal[False] = False,
    reverse: Literal[False] = False,
) -> Any:
    dim = checks.axis_of(op, dim, x.ndim)
    if x.ndim:
        return {"dim": dim}
    return Call("squeeze", Call(op, Call("unsqueeze", x, axis=[0]), dim=0))


@gradient(cumprod, first_order_only=True)
def cumprod_grad(x: Array, out_grad: Array, *, dim: int) -> Array:
    """The first zero of a row can still have a gradient. The elements after it get zero."""
    is_zero = x == 0
    is_first_zero = is_zero & (is_zero.cumsum(dim) == 1)
    ordinary = cumsum_grad(out_grad * x.cumprod(dim), axis=dim) / np.where(is_zero, 1, x)
    without_it = cumsum_grad(out_grad * np.where(is_first_zero, 1, x).cumprod(dim), axis=dim)
    return np.where(is_first_zero, without_it, ordinary)
