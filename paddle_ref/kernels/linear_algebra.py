"""Operations on matrices other than the plain product."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN, is_known, like_first


@kernel(shape=lambda input, x, y, **_: (x.shape[0], y.shape[1]), error=[SUMS])
def addmm(input: Array, x: Array, y: Array, *, beta: float, alpha: float) -> Array:
    return beta * input + alpha * (x @ y)


@lowers(addmm)
def _addmm(
    op: str, input: Operand, x: Operand, y: Operand, *, beta: float = 1.0, alpha: float = 1.0
) -> Any:
    rows, depth = checks.require_rank(op, "x", x, ["rows", "depth"])
    _, columns = checks.require_rank(op, "y", y, ["depth", "columns"])
    checks.require_shape(op, "y", y, (depth, columns))
    if checks.broadcast(op, input.shape, (rows, columns)) != (rows, columns):
        raise InvalidArgument(f"{op}: input, {list(input.shape)}, is larger than the product.")
    return {"beta": beta, "alpha": alpha}


@gradient(addmm)
def addmm_grad(
    x: Array, y: Array, out_grad: Array, *, input_shape: Shape, beta: float, alpha: float
) -> tuple[Array, Array, Array]:
    scaled = out_grad * alpha
    return unbroadcast(out_grad * beta, input_shape), scaled @ y.T, x.T @ scaled


@kernel(shape=lambda x, y, weight, bias: (x.shape[0], weight.shape[0]), error=[SUMS])
def bilinear(x: Array, y: Array, weight: Array, bias: Array | None) -> Array:
    """Output ``k`` of a sample is ``x @ weight[k] @ y``."""
    out = ((x @ weight) * y).sum(-1).T
    return out.copy() if bias is None else out + bias


@lowers(bilinear)
def _bilinear(op: str, x: Operand, y: Operand, weight: Operand, bias: Operand | None) -> Any:
    outputs, left, right = checks.require_rank(op, "weight", weight, ["out", "in1", "in2"])
    batch, _ = checks.require_rank(op, "x1", x, ["batch", "in1"])
    checks.require_shape(op, "x1", x, (batch, left))
    checks.require_shape(op, "x2", y, (batch, right))
    if bias:
        checks.require_shape(op, "bias", bias, (1, outputs))
    return {}


@gradient(bilinear)
def bilinear_grad(
    x: Array, y: Array, weight: Array, bias: Array | None, out_grad: Array
) -> tuple[Array, Array, Array, Array | None]:
    by_output = out_grad.T[:, :, None]
    return (
        ((by_output * y) @ weight.mT).sum(0),
        (by_output * (x @ weight)).sum(0),
        x.T @ (by_output * y),
        None if bias is None else out_grad.sum(0, keepdims=True),
    )


@kernel(shape=like_first, error=[SUMS])
def inverse(x: Array) -> Array:
    try:
        return np.linalg.inv(x)
    except np.linalg.LinAlgError:
        raise InvalidArgument("inverse: the matrix is singular, so it has no inverse.") from None


@lowers(inverse)
def _inverse(op: str, x: Operand) -> Any:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise InvalidArgument(f"{op}: the shape {list(x.shape)} does not end in a square matrix.")
    return {}


@gradient(inverse)
def inverse_grad(x: Array, out: Array, out_grad: Array) -> Array:
    return -(out.mT @ out_grad @ out.mT)


@kernel(error=[SUMS])
def svdvals(x: Array) -> Array:
    """The singular values of each matrix, the largest first."""
    if not np.isfinite(x).all():
        raise InvalidArgument("svdvals: the matrix holds an infinity or NaN.")
    return np.linalg.svdvals(x)


@lowers(
    svdvals,
    shape=lambda x: (*x.shape[:-2], min(x.shape[-2:]) if is_known(*x.shape[-2:]) else UNKNOWN),
)
def _svdvals(op: str, x: Operand) -> Any:
    checks.with_rank(op, "x", x.shape[-2:], ["rows", "columns"])
    return {}


@gradient(svdvals, first_order_only=True)
def svdvals_grad(x: Array, out_grad: Array) -> Array:
    left, _, right = np.linalg.svd(x, full_matrices=False)
    return (left * out_grad[..., None, :]) @ right
