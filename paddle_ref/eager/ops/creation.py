"""Making tensors, and copying them to another dtype or place."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import (
    DType,
    as_dtype,
    bool_,
    float32,
    float64,
    holds,
    int32,
    int64,
    promote,
)
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.core.place import CPU, Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.key import KernelKey
from paddle_ref.dispatch.transforms import transform
from paddle_ref.eager import tracing
from paddle_ref.eager.apply import apply, apply_inner, create
from paddle_ref.eager.places import place_for
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor


def to_tensor(
    data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True
) -> Tensor:
    """Copy numbers, lists, an array or a tensor. Python floats get the default dtype."""
    if isinstance(data, Tensor):
        tensor = moved(apply_inner("assign", data.detach()), place_for(place))
        tensor = tensor if dtype is None else cast(tensor, dtype)
    elif tracing.active:
        tensor = tracing.active.tensor_of(
            data, lambda plain: upload(_as_array(plain, dtype), place_for(place))
        )
    else:
        tensor = upload(_as_array(data, dtype), place_for(place))
    if not stop_gradient:
        tensor.stop_gradient = False
    return tensor


def upload(array: np.ndarray, place: Place) -> Tensor:
    """Turn a host array that nobody else holds into a tensor."""
    dense = DenseTensor(array, Storage(CPU))
    return Tensor(dense if place == CPU else transform(dense, KernelKey(place, dense.dtype)))


def constant(array: np.ndarray) -> Tensor:
    """The same as ``to_tensor``, but by a kernel that has the values among its attributes."""
    return create("assign_value", shape=array.shape, values=array.ravel(), dtype=array.dtype)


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
    """Convert lists that contain tensors, using the tensors' dtype. A plain number changes that
    dtype only if its kind is higher, in the order bool, int, float.
    """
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
    if dtype is None and array.dtype == np.intp and _starts_with_python_int(data):
        dtype = "int64"  # NumPy's own choice is int32 on a 32-bit platform, such as a browser
    with np.errstate(all="ignore"):
        return array.astype(as_dtype(array.dtype if dtype is None else dtype).numpy, copy=False)


def _starts_with_python_int(data: Any) -> bool:
    while isinstance(data, Sequence) and len(data):
        data = data[0]
    return isinstance(data, int)


def full(shape: Any, fill_value: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of this shape in which every element is ``fill_value``."""
    fill_value = float(fill_value) if isinstance(fill_value, str) else fill_value  # such as "-inf"
    is_bool = isinstance(fill_value, bool) or "bool" in str(getattr(fill_value, "dtype", ""))
    dtype = bool_ if dtype is None and is_bool else dtype_or_default(dtype)
    return create("full", shape=shape, value=fill_value, dtype=dtype)


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of this shape in which every element is 0."""
    return full(_checked_sizes("zeros", shape), 0, dtype)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of this shape in which every element is 1."""
    return full(_checked_sizes("ones", shape), 1, dtype)


def _checked_sizes(op: str, shape: Any) -> Any:
    """An error names the function that was called. Sizes that are computed are checked later."""
    checks.new_shape(op, [size for size in checks.listed(shape) if type(size) in (int, float)])
    return shape


def empty(shape: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of this shape. Paddle leaves the values undefined; here they are zero."""
    return create("empty", shape=shape, dtype=dtype_or_default(dtype))


def empty_like(x: Tensor, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor with the shape of ``x``, for you to fill with values."""
    x = checks.tensor("empty_like", x)
    return create("empty", x.place, shape=x.shape, dtype=x.dtype if dtype is None else dtype)


def full_like(x: Tensor, fill_value: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of ``fill_value``, with the shape of ``x`` and by default its dtype."""
    dtype = checks.tensor("full_like", x).dtype if dtype is None else dtype
    return apply("full_like", x, value=fill_value, dtype=dtype)


def zeros_like(x: Tensor, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of zeros, with the shape of ``x`` and by default its dtype."""
    return full_like(x, 0, dtype)


def ones_like(x: Tensor, dtype: Any = None, name: str | None = None) -> Tensor:
    """A new tensor of ones, with the shape of ``x`` and by default its dtype."""
    return full_like(x, 1, dtype)


def arange(
    start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None, name: str | None = None
) -> Tensor:
    """The numbers from ``start`` up to but not including ``end``, in steps of ``step``. If only one
    bound is given, it is the end, and the numbers start at 0.
    """
    bounds = (0, start, step) if end is None else (start, end, step)
    is_whole = not any("float" in str(getattr(each, "dtype", each.__class__)) for each in bounds)
    dtype = int64 if dtype is None and is_whole else dtype_or_default(dtype)
    start, end, step = (_bound(each, dtype) for each in bounds)
    return create("arange", start=start, end=end, step=step, dtype=dtype)


def linspace(start: Any, stop: Any, num: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """``num`` numbers at equal distances, from ``start`` up to and including ``stop``."""
    dtype = dtype_or_default(dtype)
    start, stop, number = _bound(start, dtype), _bound(stop, dtype), _bound(num, int32)
    return create("linspace", start=start, stop=stop, number=number, dtype=dtype)


def _bound(number: Any, dtype: DType) -> Any:
    """Paddle turns each bound into a CPU tensor. We do too, unless that would change its value."""
    is_kept = type(number) in (int, float) and dtype in (float32, float64)
    is_kept |= type(number) is int and dtype.kind == "int" and holds(dtype, number)
    return create("full", CPU, shape=[1], value=number, dtype=dtype) if is_kept else number


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = None, name: str | None = None
) -> Tensor:
    """A matrix with ones on its main diagonal and zeros elsewhere. By default it is square."""
    rows, columns = _checked_sizes(
        "eye", [num_rows, num_rows if num_columns is None else num_columns]
    )
    return create("eye", num_rows=rows, num_columns=columns, dtype=dtype_or_default(dtype))


def shape(input: Tensor) -> Tensor:
    """The shape of a tensor, as a tensor. As in Paddle, the result stays on the CPU."""
    return apply("shape64", input)


def numel(x: Tensor, name: str | None = None) -> Tensor:
    """The number of elements of ``x``, as a tensor."""
    return apply("numel", x)


def is_tensor(x: Any) -> bool:
    """Whether ``x`` is a ``Tensor``."""
    return isinstance(x, Tensor)


def is_floating_point(x: Tensor) -> bool:
    """Whether the dtype of ``x`` is one of the floats."""
    return checks.tensor("is_floating_point", x).dtype.kind == "float"


def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A copy, through which gradients flow."""
    return apply("assign", x)


def cast(x: Tensor, dtype: Any) -> Tensor:
    """The values of ``x``, converted to ``dtype``."""
    return apply("cast", x, dtype=dtype)


def as_type(x: Tensor, dtype: DType) -> Tensor:
    """``cast``, but without a copy if there is nothing to change."""
    return x if x.dtype is dtype else apply("cast", x, dtype=dtype)


def moved(x: Tensor, place: Place) -> Tensor:
    """``x`` on another device. Backward sends the gradient to where ``x`` is."""
    if x.place == place:
        return x
    result = Tensor(transform(x._dense, KernelKey(place, x.dtype)))
    if tracing.active:
        tracing.active.same_as(result, x)
    # An identity view gives the copy a node of its own, whose source is still the original.
    carrier = Tensor(result._dense, x._vertex)
    return result if x.stop_gradient else apply_inner("transpose", carrier, perm=range(x.ndim))


def to(
    x: Tensor,
    *targets: Any,
    device: Any = None,
    dtype: Any = None,
    blocking: Any = None,
    non_blocking: Any = None,
    copy: bool = False,
) -> Tensor:
    """``x`` on another device, in another dtype, or both. Given a tensor as the target, it uses
    that tensor's device and dtype.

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
