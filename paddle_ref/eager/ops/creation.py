"""Making tensors, and copying them to another dtype or place."""

import functools
import math
from typing import Any

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType, as_dtype, bool_, float32, int64, promote
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.core.place import CPU, Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.key import KernelKey
from paddle_ref.dispatch.transforms import transform
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.places import place_for
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor, shape_of


def to_tensor(
    data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True
) -> Tensor:
    """Copy numbers, lists, an array or a tensor. Python floats get the default dtype."""
    if isinstance(data, Tensor):
        tensor = moved(apply("assign", data.detach()), place_for(place))
        tensor = tensor if dtype is None else cast(tensor, dtype)
    else:
        tensor = upload(_as_array(data, dtype), place_for(place))
    if not stop_gradient:
        tensor.stop_gradient = False
    return tensor


def upload(array: np.ndarray, place: Place) -> Tensor:
    """Turn a host array that nobody else holds into a tensor."""
    dense = DenseTensor(array, Storage(CPU))
    return Tensor(dense if place == CPU else transform(dense, KernelKey(place, dense.dtype)))


def numbers_of(op: str, data: Any) -> np.ndarray:
    """A new array, in the dtype that NumPy chooses."""
    try:
        array = np.array(_with_arrays(data) if tensors_in(data) else data, order="C")
    except ValueError:
        raise InvalidArgument(f"{op}: the rows of the data differ in length.") from None
    if array.dtype.kind in "OSU":
        raise InvalidType(f"{op}: {type(data).__name__} data must hold numbers only.")
    return array


def tensors_in(data: Any) -> list[Tensor]:
    """The tensors in nested lists and tuples."""
    if not isinstance(data, list | tuple):
        return [data] if isinstance(data, Tensor) else []
    if set(map(type, data)) <= {bool, int, float}:  # a long list of numbers is the usual case
        return []
    return [tensor for member in data for tensor in tensors_in(member)]


def _with_arrays(data: Any) -> np.ndarray:
    """Lists that hold tensors, in the dtype of those. A number can only raise its kind."""
    dtype = functools.reduce(promote, (tensor.dtype for tensor in tensors_in(data)))

    def listed(member: Any) -> Any:
        if isinstance(member, list | tuple):
            return [listed(each) for each in member]
        return member.tolist() if isinstance(member, Tensor) else member

    array = np.array(listed(data))
    if array.dtype.kind == "f" and dtype.kind != "float" and array.size:
        dtype = dtype_or_default(None)
    is_kept = dtype.kind == "float" or np.array_equal(array.astype(dtype.numpy), array)
    return array.astype(dtype.numpy) if is_kept and array.dtype.kind in "bif" else array


def _as_array(data: Any, dtype: Any) -> np.ndarray:
    array, is_numpys = numbers_of("to_tensor", data), isinstance(data, np.ndarray | np.generic)
    if dtype is None and array.dtype == np.float64 and not (is_numpys or tensors_in(data)):
        dtype = dtype_or_default(None)
    with np.errstate(all="ignore"):
        return array.astype(as_dtype(array.dtype if dtype is None else dtype).numpy, copy=False)


def full(shape: Any, fill_value: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    value = checks.number("full", "fill_value", fill_value)
    dtype = bool_ if dtype is None and isinstance(value, bool) else dtype_or_default(dtype)
    return create("full", dtype, shape=checks.new_shape("full", shape), value=value)


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return full(checks.new_shape("zeros", shape), 0, dtype)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    return full(checks.new_shape("ones", shape), 1, dtype)


def empty(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Paddle leaves the values undefined; here they are zero."""
    return zeros(shape, dtype)


def full_like(x: Tensor, fill_value: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    shape, value = shape_of("full_like", x), checks.number("full_like", "fill_value", fill_value)
    dtype = x.dtype if dtype is None else as_dtype(dtype)
    value = checks.storable("full_like", value, dtype)
    return create("full", dtype, x.place, shape=shape, value=value)


def zeros_like(x: Tensor, dtype: Any = None, name: str | None = None) -> Tensor:
    return full_like(x, 0, dtype)


def ones_like(x: Tensor, dtype: Any = None, name: str | None = None) -> Tensor:
    return full_like(x, 1, dtype)


def arange(
    start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None, name: str | None = None
) -> Tensor:
    bounds = (0, start, step) if end is None else (start, end, step)
    start, end, step = (checks.number("arange", "each bound", bound) for bound in bounds)
    if step == 0 or not all(map(math.isfinite, (start, end, step))):
        raise InvalidArgument(f"arange: cannot count from {start} to {end} in steps of {step}.")
    is_whole = not any(isinstance(bound, float) for bound in (start, end, step))
    dtype = int64 if dtype is None and is_whole else dtype_or_default(dtype)
    counted_in: Any = int if dtype.kind == "int" and int(step) else float
    if dtype is float32:
        counted_in = np.float32
    first, last, stride = map(counted_in, (start, end, step))  # as Paddle rounds the bounds
    shape = checks.new_shape("arange", max(math.ceil((last - first) / stride), 0))
    return create("arange", dtype, start=start, step=step, shape=shape)


def linspace(start: Any, stop: Any, num: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    start, stop = (checks.number("linspace", "each bound", bound) for bound in (start, stop))
    shape = checks.new_shape("linspace", checks.integer("linspace", "num", num))
    return create("linspace", dtype_or_default(dtype), start=start, stop=stop, shape=shape)


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = None, name: str | None = None
) -> Tensor:
    shape = checks.new_shape("eye", [num_rows, num_rows if num_columns is None else num_columns])
    return create("eye", dtype_or_default(dtype), shape=shape)


def shape(input: Tensor) -> Tensor:
    """As in Paddle, it stays on the host."""
    return to_tensor(shape_of("shape", input), int64, CPU)


def numel(x: Tensor, name: str | None = None) -> Tensor:
    return to_tensor(math.prod(shape_of("numel", x)), int64, CPU)


def is_tensor(x: Any) -> bool:
    return isinstance(x, Tensor)


def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A copy, through which gradients flow."""
    shape_of("clone", x)
    return apply("assign", x)


def cast(x: Tensor, dtype: Any) -> Tensor:
    shape_of("cast", x)
    return apply("cast", x, dtype=as_dtype(dtype))


def as_type(x: Tensor, dtype: DType) -> Tensor:
    """``cast``, but without a copy if there is nothing to change."""
    return x if x.dtype is dtype else apply("cast", x, dtype=dtype)


def moved(x: Tensor, place: Place) -> Tensor:
    """``x`` on another device. Backward sends the gradient to where ``x`` is."""
    if x.place == place:
        return x
    result = Tensor(transform(x._dense, KernelKey(place, x.dtype)))
    # An identity view gives the copy a node of its own, whose source is still the original.
    carrier = Tensor(result._dense, x._vertex)
    return result if x.stop_gradient else apply("reshape", carrier, shape=x._dense.shape)


def to(
    x: Tensor,
    *targets: Any,
    device: Any = None,
    dtype: Any = None,
    blocking: Any = None,
    non_blocking: Any = None,
    copy: bool = False,
) -> Tensor:
    """``x`` on a device, in a dtype, or both; another tensor stands for both of its own.

    With nothing to change, the result is ``x`` itself. As in Paddle, a dtype that is given by its
    name always makes a copy.
    """
    for target in targets:
        if isinstance(target, Tensor):
            device, dtype = target.place, target.dtype
        elif names_a_dtype(target):
            dtype = target
        elif not isinstance(target, bool | None):  # a bool is `blocking`, and copies always block
            device = target
    result = x if device is None else moved(x, place_for(device))
    result = result if dtype is None else as_type(result, as_dtype(dtype))
    must_copy = copy or not isinstance(dtype, DType | None)
    return clone(x) if must_copy and result is x else result


def names_a_dtype(target: Any) -> bool:
    if isinstance(target, str):
        return target.startswith(("float", "bfloat", "int", "uint", "bool"))
    return isinstance(target, DType | np.dtype | type)
