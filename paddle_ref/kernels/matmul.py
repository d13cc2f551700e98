"""The matrix product. As in NumPy, leading axes are a batch and a vector is a row or a column."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import FLOATS, int32, int64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, alias, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Call, Operand, lowers
from paddle_ref.kernels.shapes import broadcast_shape


@kernel([*FLOATS, int32, int64], error=[SUMS])
def matmul(x: Array, y: Array) -> Array:
    if x.ndim > 2 and y.ndim == 2:  # a linear layer: one large product beats many small ones
        return (_as_rows(x) @ y).reshape(*x.shape[:-1], y.shape[1])
    return x @ y


def _product_shape(
    x: Operand, y: Operand, *, transpose_x: bool = False, transpose_y: bool = False
) -> Shape:
    rows = (x.shape[-1 if transpose_x else -2],) if x.ndim > 1 else ()
    columns = (y.shape[-2 if transpose_y else -1],) if y.ndim > 1 else ()
    return (*broadcast_shape(x.shape[:-2], y.shape[:-2]), *rows, *columns)


@lowers(matmul, shape=_product_shape)
def _matmul(
    op: str, x: Operand, y: Operand, *, transpose_x: bool = False, transpose_y: bool = False
) -> Any:
    if not x.ndim or not y.ndim:
        raise InvalidArgument(f"{op}: a 0-d tensor is neither a vector nor a matrix.")
    if transpose_x or transpose_y:
        return Call(op, _transposed(x) if transpose_x else x, _transposed(y) if transpose_y else y)
    _require_depth(op, x, y, x.shape[-1], y.shape[-2:][0])
    checks.broadcast(op, x.shape[:-2], y.shape[:-2])
    return {}


@gradient(matmul)
def matmul_grad(
    x: Array, y: Array, out_grad: Array, *, wanted: tuple[bool, ...]
) -> tuple[Array | None, Array | None]:
    left, right = x, y
    if y.ndim == 1:
        right, out_grad = y[:, None], out_grad[..., None]
    if x.ndim == 1:
        left, out_grad = x[None], np.expand_dims(out_grad, -2)
    if right.ndim == 2:
        left, out_grad = _as_rows(left), _as_rows(out_grad)
    x_grad = unbroadcast(out_grad @ right.mT, left.shape).reshape(x.shape) if wanted[0] else None
    y_grad = unbroadcast(left.mT @ out_grad, right.shape).reshape(y.shape) if wanted[1] else None
    return x_grad, y_grad


alias("bmm", "matmul")


@lowers("bmm")
def _bmm(op: str, x: Operand, y: Operand) -> Any:
    batch, _, depth = checks.require_rank(op, "x", x, ["batch", "rows", "columns"])
    *_, width = checks.require_rank(op, "y", y, ["batch", "rows", "columns"])
    checks.require_shape(op, "y", y, (batch, depth, width))
    return _matmul(op, x, y)


@kernel([*FLOATS, int32, int64], error=[SUMS])
def dot(x: Array, y: Array) -> Array:
    return (x * y).sum(-1, dtype=x.dtype)


@lowers(dot, shape=lambda x, y: x.shape[:-1])
def _dot(op: str, x: Operand, y: Operand) -> Any:
    checks.require_shape(op, "y", y, x.shape)
    return {}


@gradient(dot)
def dot_grad(x: Array, y: Array, out_grad: Array) -> tuple[Array, Array]:
    by_row = out_grad[..., None] if x.ndim else out_grad
    return by_row * y, by_row * x


@kernel(error=[SUMS])
def matmul_with_flatten(x: Array, y: Array, *, x_leading: int, y_leading: int) -> Array:
    """Each input is taken as a matrix, whose rows are counted by that many leading axes."""
    rows, columns, depth = x.shape[:x_leading], y.shape[y_leading:], math.prod(y.shape[:y_leading])
    product = x.reshape(math.prod(rows), depth) @ y.reshape(depth, math.prod(columns))
    return product.reshape(rows + columns)


@lowers(
    matmul_with_flatten,
    shape=lambda x, y, x_num_col_dims, y_num_col_dims: (
        x.shape[:x_num_col_dims] + y.shape[y_num_col_dims:]
    ),
)
def _matmul_with_flatten(
    op: str, x: Operand, y: Operand, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1
) -> Any:
    _require_depth(
        op, x, y, math.prod(x.shape[x_num_col_dims:]), math.prod(y.shape[:y_num_col_dims])
    )
    return {"x_leading": x_num_col_dims, "y_leading": y_num_col_dims}


def _require_depth(op: str, x: Operand, y: Operand, columns: int, rows: int) -> None:
    if columns != rows:
        raise InvalidArgument(
            f"{op}: x of shape {list(x.shape)} has {columns} columns, "
            f"but y of shape {list(y.shape)} has {rows} rows."
        )
    checks.same_dtype(op, [x, y])


def _transposed(x: Operand) -> Operand | Call:
    return Call("transpose", x, perm=[*range(x.ndim - 2), -1, -2]) if x.ndim > 1 else x


def _as_rows(x: Array) -> Array:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
