"""Kernels that read or replace the elements that a mask chooses."""

import dataclasses
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, DType, int32, int64
from paddle_ref.dispatch.registry import OPS
from paddle_ref.kernels.define import Array, Shape, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Launch, Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN, broadcast


@kernel(ALL_DTYPES, shape=lambda x: (UNKNOWN, x.ndim))
def nonzero(x: Array) -> Array:
    return np.argwhere(x).astype(np.int64, order="C")


@kernel(ALL_DTYPES, as_is=("mask",), only_moves=True, shape=lambda x, mask: (UNKNOWN,))
def masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


@gradient(masked_select, error=[SUMS])
def masked_select_grad(mask: Array, out_grad: Array, *, x_shape: Shape) -> Array:
    spread = np.zeros(np.broadcast_shapes(x_shape, mask.shape), out_grad.dtype, like=out_grad)
    spread[np.broadcast_to(mask, spread.shape)] = out_grad
    return unbroadcast(spread, x_shape)


@kernel(ALL_DTYPES, as_is=("mask",), only_moves=True, shape=broadcast)
def masked_fill(x: Array, mask: Array, value: Array) -> Array:
    return np.where(mask, value, x)


@gradient(masked_fill, error=[SUMS])
def masked_fill_grad(
    mask: Array, out_grad: Array, *, x_shape: Shape, value_shape: Shape
) -> tuple[Array, Array]:
    x_grad, value_grad = np.where(mask, 0, out_grad), np.where(mask, out_grad, 0)
    return unbroadcast(x_grad, x_shape), unbroadcast(value_grad, value_shape)


@lowers(masked_select)
def _masked_select(op: str, x: Operand, mask: Operand) -> Any:
    checks.require_mask(op, "the mask", mask)
    checks.broadcast(op, x.shape, mask.shape)
    return {}


@lowers(masked_fill)
def _masked_fill(op: str, x: Operand, mask: Operand, value: Operand) -> Any:
    checks.broadcast(op, x.shape, mask.shape, value.shape)
    return _masked_select(op, x, mask)


@kernel([int32, int64], auto_cast=False, in_files=False)
def sequence_mask_scalar(x: Array, *, max_len: int, out_dtype: DType) -> Array:
    """For each length in ``x``, a row that begins with that many ones."""
    return (np.arange(max_len) < x[..., None]).astype(out_dtype.numpy)


OPS["sequence_mask"] = dataclasses.replace(OPS["sequence_mask_scalar"], name="sequence_mask")


@lowers("sequence_mask", shape=lambda x, max_len, **_: (*x.shape, max_len))
def _sequence_mask(op: str, x: Operand, *, max_len: int, out_dtype: DType) -> Any:
    checks.require_integers(op, "x", x)
    attrs = {"max_len": checks.positive(op, "max_len", max_len), "out_dtype": out_dtype}
    return Launch(attrs, kernel="sequence_mask_scalar")
