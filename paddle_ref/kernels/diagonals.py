"""Kernels that read a diagonal of a matrix, or make a matrix from one."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, NUMBERS
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, Shape, gradient, kernel
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN, is_known


@kernel(ALL_DTYPES, view=True)
def diagonal(x: Array, *, offset: int, axis1: int, axis2: int) -> Array:
    view = x.diagonal(offset, axis1, axis2)
    view.setflags(write=x.flags.writeable)  # NumPy makes a diagonal read-only
    return view


def _diagonal_shape(x: Operand, *, offset: int, axis1: int = 0, axis2: int = 1, **_: Any) -> Shape:
    rows, columns = x.shape[axis1] + min(offset, 0), x.shape[axis2] - max(offset, 0)
    others = [n for axis, n in enumerate(x.shape) if axis not in (axis1 % x.ndim, axis2 % x.ndim)]
    return (*others, max(min(rows, columns), 0) if is_known(rows, columns) else UNKNOWN)


@lowers(diagonal, shape=_diagonal_shape)
def _diagonal(op: str, x: Operand, *, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    checks.with_rank(op, "x", x.shape[-2:], ["rows", "columns"])
    axis1, axis2 = checks.axes_of(op, (axis1, axis2), x.ndim)
    return {"offset": offset, "axis1": axis1, "axis2": axis2}


@gradient(diagonal)
def diagonal_grad(out_grad: Array, *, x_shape: Shape, offset: int, axis1: int, axis2: int) -> Array:
    x_grad, steps = np.zeros(x_shape, out_grad.dtype, like=out_grad), np.arange(out_grad.shape[-1])
    matrices = np.moveaxis(x_grad, (axis1, axis2), (-2, -1))
    matrices[..., steps - min(offset, 0), steps + max(offset, 0)] = out_grad
    return x_grad


@kernel(NUMBERS, only_moves=True)
def diag(x: Array, *, offset: int, padding_value: float) -> Array:
    """A vector becomes a matrix, and a matrix becomes a vector."""
    if x.ndim == 2:
        return x.diagonal(offset).copy()
    is_on_diagonal = np.eye(x.size + abs(offset), k=offset, dtype=bool)
    return np.where(is_on_diagonal, np.diag(x.ravel(), offset), np.array(padding_value, x.dtype))


def _diag_shape(x: Operand, *, offset: int, **_: Any) -> Shape:
    return _diagonal_shape(x, offset=offset) if x.ndim == 2 else (x.size + abs(offset),) * 2


@lowers(diag, shape=_diag_shape)
def _diag(op: str, x: Operand, *, offset: int = 0, padding_value: float = 0.0) -> Any:
    if x.ndim > 2:
        raise InvalidArgument(f"{op}: the shape {list(x.shape)} has more than two axes.")
    return {"offset": offset, "padding_value": checks.storable(op, padding_value, x.dtype)}


@gradient(diag)
def diag_grad(out_grad: Array, *, x_shape: Shape, offset: int) -> Array:
    if len(x_shape) == 2:
        return diagonal_grad(out_grad, x_shape=x_shape, offset=offset, axis1=0, axis2=1)
    return out_grad.diagonal(offset).copy().reshape(x_shape)
