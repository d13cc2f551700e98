"""Converts a call to another dtype, so that the same cases test a kernel in all its dtypes."""

import numpy as np

from paddle_ref.core.dtype import DType, float64, int64
from paddle_ref.core.errors import Error
from paddle_ref.dispatch.registry import OPS
from paddle_ref.kernels.lowering import Attrs
from paddle_ref.tools.replay.calls import Call, is_float, specification, specified
from paddle_ref.tools.replay.randomness import DISTRIBUTIONS

SPREAD = 3  # scale the floats by this for integer dtypes, since most lie between -2 and 2
_OPERANDS = {"factor", "bias", "exponent", "value", "low", "high"}  # attributes in the same dtype


def recast(call: Call, dtype: DType) -> Call | None:
    """``None`` if the call makes no sense in that dtype, for example because it would overflow or
    divide by zero.
    """
    try:
        with np.errstate(all="ignore"):
            new = _converted(call, dtype)
        if dtype.kind == "float":
            return new
        results = specified(new)
        cannot_overflow = dtype.kind == "bool" or call.op in (*DISTRIBUTIONS, "bitwise_not")
        if cannot_overflow or not specification(call.op, int64):
            return new
        exact = specified(_converted(new, int64))
    except (Error, ArithmeticError):
        return None
    return new if all(map(np.array_equal, results, exact)) else None  # type: ignore[arg-type]


def _converted(call: Call, dtype: DType) -> Call:
    op, attrs = OPS[call.op], Attrs.like(call.attrs)
    if not call.inputs:
        attrs["dtype"] = dtype
    if dtype.kind == "bool" and "value" in attrs:
        attrs["value"] = bool(attrs["value"])
    if dtype.kind == "int":
        for name in (
            _OPERANDS if call.inputs else _OPERANDS | {"start", "step", "stop"}
        ) & op.attrs:
            if attrs[name] is not None:
                attrs[name] = _exactly(np.asarray(attrs[name]), dtype).item()
    inputs = list(call.inputs)
    for position, array in enumerate(inputs):
        if array is None:
            continue
        if not op.keeps_dtype(position):
            inputs[position] = _values_in(array, dtype)
        elif dtype is float64 and is_float(array):
            inputs[position] = array.astype(np.float64)
    return Call(call.op, dtype, inputs, attrs)


def _values_in(array: np.ndarray, dtype: DType) -> np.ndarray:
    if dtype.kind == "bool":
        return np.asarray(array > 0)
    if is_float(array) and dtype.kind == "float":
        return array.astype(dtype.numpy)
    values = np.round(array * SPREAD) if is_float(array) else array
    return _exactly(np.asarray(np.abs(values) if dtype.numpy.kind == "u" else values), dtype)


def _exactly(values: np.ndarray, dtype: DType) -> np.ndarray:
    converted = values.astype(dtype.numpy)
    if not np.array_equal(converted.astype(values.dtype), values):
        raise OverflowError
    return converted
