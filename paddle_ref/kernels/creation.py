"""Kernels that make tensors: from nothing, after another tensor, or as a copy."""

import math
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import ALL_DTYPES, NUMBERS, DType, as_dtype, float32
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.zeros import untouched_zeros
from paddle_ref.kernels.define import Array, Shape, alias, gradient, gradient_is, kernel
from paddle_ref.kernels.lowering import Call, Floats, Ints, Launch, Operand, lowers
from paddle_ref.kernels.shapes import as_given, like_first, with_sizes


@kernel(ALL_DTYPES, only_moves=True)
def full(*, shape: Shape, value: float, dtype: DType) -> Array:
    if value == 0:
        return untouched_zeros(shape, dtype.numpy)
    return np.full(shape, np.asarray(value).astype(dtype.numpy))


@lowers(full, shape=as_given)
def _full(op: str, *, shape: Ints, value: float, dtype: DType) -> Any:
    return {"shape": checks.new_shape(op, shape), "value": value, "dtype": dtype}


@kernel(ALL_DTYPES, only_moves=True)
def empty(*, shape: Shape, dtype: DType) -> Array:
    """Paddle leaves the values undefined; here they are zero."""
    return np.zeros(shape, dtype.numpy)


@lowers(empty, shape=as_given)
def _empty(op: str, *, shape: Ints, dtype: DType) -> Any:
    return {"shape": checks.new_shape(op, shape), "dtype": dtype}


@kernel(ALL_DTYPES, only_moves=True)
def assign_value(*, shape: Shape, values: tuple[float, ...], dtype: DType) -> Array:
    return np.array(values).astype(dtype.numpy).reshape(shape)


@lowers(assign_value, shape=as_given)
def _assign_value(op: str, *, shape: Ints, values: Floats, dtype: DType) -> Any:
    return {"shape": filled_shape(op, shape, values), "values": values, "dtype": dtype}


def filled_shape(op: str, shape: Ints, values: Floats) -> Shape:
    if math.prod(sizes := checks.new_shape(op, shape)) != len(values):
        raise InvalidArgument(f"{op}: {len(values)} values do not fill {list(sizes)}.")
    return sizes


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False)
def full_like(x: Array, *, value: float, dtype: DType) -> Array:
    return full(shape=x.shape, value=value, dtype=dtype)


@lowers(full_like, shape=like_first)
def _full_like(op: str, x: Operand, *, value: float, dtype: DType | None = None) -> Any:
    if dtype not in (None, x.dtype):  # the result's dtype chooses the kernel
        return Call(op, Call("cast", x, dtype=dtype), value=value)
    return {"value": checks.storable(op, value, x.dtype), "dtype": x.dtype}


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False, shape=like_first)
def fill(x: Array, *, value: float) -> Array:
    return np.full(x.shape, np.asarray(value).astype(x.dtype))


@gradient(fill)
def fill_grad(out_grad: Array) -> Array:
    return np.zeros_like(out_grad)


@kernel(ALL_DTYPES, only_moves=True)
def full_batch_size_like(x: Array, *, shape: Shape, value: float, dtype: DType) -> Array:
    """The lowering has put the batch size of ``x`` into ``shape``."""
    return full(shape=shape, value=value, dtype=dtype)


def _with_batch(
    x: Operand, *, shape: Ints, input_dim_idx: int, output_dim_idx: int, **_: Any
) -> Shape:
    batch = x.shape[checks.axis_of("full_batch_size_like", input_dim_idx, x.ndim)] if x.ndim else 1
    axis = checks.axis_of("full_batch_size_like", output_dim_idx, len(shape))
    return with_sizes(tuple(shape), axis, batch) if shape else ()


@lowers(full_batch_size_like, shape=_with_batch)
def _full_batch_size_like(
    op: str,
    x: Operand,
    *,
    shape: Ints,
    value: float,
    dtype: DType,
    input_dim_idx: int,
    output_dim_idx: int,
) -> Any:
    sizes = _with_batch(x, shape=shape, input_dim_idx=input_dim_idx, output_dim_idx=output_dim_idx)
    return _full(op, shape=sizes, value=value, dtype=dtype)


@kernel(NUMBERS, only_moves=True)
def arange(*, start: float, step: float, shape: Shape, dtype: DType) -> Array:
    return (start + step * np.arange(shape[0])).astype(dtype.numpy)


def _counted(*, start: float, end: float, step: float, dtype: DType) -> Shape:
    if step == 0 or not all(map(math.isfinite, (start, end, step))):
        raise InvalidArgument(f"arange: cannot count from {start} to {end} in steps of {step}.")
    counted_in: Any = int if as_dtype(dtype).kind == "int" and int(step) else float
    if as_dtype(dtype) is float32:
        counted_in = np.float32
    first, last, stride = map(counted_in, (start, end, step))  # as Paddle rounds the bounds
    return checks.new_shape("arange", max(math.ceil((last - first) / stride), 0))


alias("arange_tensor", "arange", in_files=False)


@lowers(arange, shape=_counted)
@lowers("arange_v2")
def _arange(op: str, *, start: float, end: float, step: float, dtype: DType) -> Any:
    """Paddle 3.3 has given the older op a newer kernel, and the other way round."""
    shape = _counted(start=start, end=end, step=step, dtype=dtype)
    attrs = {"start": start, "step": step, "shape": shape, "dtype": dtype}
    return Launch(attrs, kernel="arange_tensor" if op == "arange" else "arange")


@kernel(NUMBERS, only_moves=True)
def linspace(*, start: float, stop: float, shape: Shape, dtype: DType) -> Array:
    return np.linspace(start, stop, shape[0]).astype(dtype.numpy)


@lowers(linspace, shape=lambda *, number, **_: (number,))
def _linspace(op: str, *, start: float, stop: float, number: int, dtype: DType) -> Any:
    shape = checks.counts(op, "num", number)
    return {"start": start, "stop": stop, "shape": shape, "dtype": dtype}


@kernel(NUMBERS, only_moves=True)
def eye(*, shape: Shape, dtype: DType) -> Array:
    return np.eye(shape[0], shape[1], dtype=dtype.numpy)


def _square_unless_told(*, num_rows: Any, num_columns: Any, **_: Any) -> Shape:
    return num_rows, num_rows if num_columns == -1 else num_columns


@lowers(eye, shape=_square_unless_told)
def _eye(op: str, *, num_rows: float, num_columns: float = -1, dtype: DType) -> Any:
    sizes = _square_unless_told(num_rows=int(num_rows), num_columns=int(num_columns))
    return {"shape": checks.new_shape(op, sizes), "dtype": dtype}


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False, shape=like_first)
def assign(x: Array) -> Array:
    return x.copy()


gradient_is(assign, "assign", lambda known: {})


@kernel(ALL_DTYPES, only_moves=True, auto_cast=False, shape=like_first)
def cast(x: Array, *, dtype: DType) -> Array:
    return x.astype(dtype.numpy)


gradient_is(cast, "cast", lambda known: {"dtype": known["x_dtype"]})
