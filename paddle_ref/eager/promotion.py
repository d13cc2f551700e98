"""Paddle's rules for the dtype of an op with two operands."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import DType, bool_, holds, int64, promote
from paddle_ref.core.errors import InvalidType, NotATensor
from paddle_ref.eager.apply import create
from paddle_ref.eager.ops.creation import as_type, to_tensor
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor

_KINDS = ("bool", "int", "float")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def with_number(dtype: DType, number: Any) -> DType:
    """The dtype of an op on a tensor and a Python number. The number changes the tensor's dtype
    only if its kind is higher, in the order bool, int, float.
    """
    if isinstance(number, float | np.floating) and dtype.kind != "float":
        return dtype_or_default(None)
    return int64 if dtype is bool_ and not isinstance(number, bool | np.bool_) else dtype


def is_outside(number: Any, tensor: Any) -> bool:
    """Whether ``number`` is an integer that the integer dtype of ``tensor`` cannot hold."""
    if not (isinstance(tensor, Tensor) and isinstance(number, int | np.integer)):
        return False
    return not holds(with_number(tensor.dtype, number), number)


def operands(op: str, x: Any, y: Any, mixes_kinds: bool = False) -> tuple[Tensor, Tensor]:
    """Turn both operands into tensors. If their float dtypes differ, dispatch promotes them."""
    if not isinstance(x, Tensor):
        y, x = _beside(op, y, x)
    elif not isinstance(y, Tensor):
        x, y = _beside(op, x, y)
    a, b = x._dense, y._dense
    if a.dtype is b.dtype:
        return x, y
    if not a.shape or not b.shape:
        dtype = _with_0d(x, y)
        return as_type(x, dtype), as_type(y, dtype)
    if not mixes_kinds and not a.dtype.kind == b.dtype.kind == "float":
        raise InvalidType(
            f"{op}: cannot mix {a.dtype.name} and {b.dtype.name}; only floats are promoted. "
            "Convert one with astype."
        )
    return x, y


def _beside(op: str, tensor: Any, other: Any) -> tuple[Tensor, Tensor]:
    """Make a tensor of a number or an array, on the device of the other operand."""
    checks.tensor(op, tensor)
    if isinstance(other, np.ndarray):
        return tensor, to_tensor(other, place=tensor.place)
    if not is_number(other):
        raise NotATensor(f"{op}: cannot combine a Tensor with {type(other).__name__}.")
    dtype = with_number(tensor.dtype, other)
    value = checks.storable(op, other, dtype)
    return as_type(tensor, dtype), create("full", tensor.place, shape=(), value=value, dtype=dtype)


def _with_0d(x: Tensor, y: Tensor) -> DType:
    """The result dtype if an operand is 0-d. With a larger tensor, it is treated as a number."""
    small, large = sorted((x, y), key=lambda tensor: tensor.ndim)
    if large.ndim and _KINDS.index(small.dtype.kind) <= _KINDS.index(large.dtype.kind):
        return large.dtype
    return promote(x.dtype, y.dtype)


def as_float(x: Tensor) -> Tensor:
    return x if x.dtype.kind == "float" else as_type(x, dtype_or_default(None))


def unwrapped(x: Any, y: Any) -> tuple[Any, Any]:
    """Cast two integer tensors to their common dtype if one is 0-d. Otherwise the 0-d one would be
    cast to the other's dtype, and could wrap around.
    """
    if isinstance(x, Tensor) and isinstance(y, Tensor) and 0 in (x.ndim, y.ndim):
        dtype = promote(x.dtype, y.dtype)
        return (as_type(x, dtype), as_type(y, dtype)) if dtype.kind == "int" else (x, y)
    return x, y
