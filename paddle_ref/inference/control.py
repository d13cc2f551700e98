"""What a model's control flow needs besides its blocks: asserts, and tensor arrays.

A tensor array is what a Python list of tensors becomes in an exported model. Here it is a tuple, so
an op that changes one gives a new one, and the passes may treat it like any other value.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument, Mismatch, OutOfRange, printable
from paddle_ref.core.place import CPU
from paddle_ref.dispatch.devices import current_place
from paddle_ref.eager.apply import apply_inner
from paddle_ref.eager.ops.creation import moved, upload
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.lowering import Function, Ints, name_of

TensorArray = tuple[Tensor | None, ...]  # None where nothing was written
LONGEST_GAP = 2**20  # between the end of an array and the index that is written

# The ops that have no kernel, because the predictor runs them itself.
OWN_CALLS: dict[str, Callable[..., Any]] = {}


def own_call(function: Function) -> Function:
    """The function gives a tensor, or a list of results."""
    OWN_CALLS[name_of(function)] = function
    return function


def on_device(value: Any) -> Any:
    """Move a value that enters or leaves a block to the device, so that the place where an op runs
    never depends on which branch was taken.
    """
    return moved(value, current_place()) if isinstance(value, Tensor) else value


@own_call
def assert_(condition: Tensor, *shown: Tensor, message: str = "an assert is false") -> list[Any]:
    if condition.numpy().all():
        return []
    values = ", ".join(np.array2string(each.numpy(), threshold=20) for each in shown)
    ending = f" (found {' '.join(values.split())})." if shown else "."
    raise Mismatch(f"The model refuses this input: {printable(message).rstrip('.')}{ending}")


@own_call
def unwritten() -> list[None]:
    """What a variable of Paddle 2 holds if the branch that writes it was not taken."""
    return [None]


@own_call
def select_input(mask: Tensor, *choices: Any) -> list[Any]:
    """Paddle 2 runs each side of a branch as a block of its own, and then picks a result."""
    return [on_device(array_read(choices, index=int(mask.item())))]


@own_call
def create_array(*, dtype: str = "") -> list[TensorArray]:
    return [()]


@own_call
def array_length(array: TensorArray) -> Tensor:
    return upload(np.array([len(array)], np.int64), CPU)


@own_call
def array_write(array: TensorArray, x: Tensor, *, index: int) -> list[TensorArray]:
    if not 0 <= index <= len(array) + LONGEST_GAP:
        raise OutOfRange(f"array_write: an array of {len(array)} cannot grow to the index {index}.")
    gap = (None,) * (index - len(array))
    return [(*array[:index], *gap, on_device(x), *array[index + 1 :])]


@own_call
def array_read(array: TensorArray, *, index: int) -> Tensor:
    if not -len(array) <= index < len(array) or (tensor := array[index]) is None:
        raise OutOfRange(f"A tensor array of length {len(array)} has nothing at the index {index}.")
    return tensor


@own_call
def array_pop(array: TensorArray, *, index: int) -> list[Any]:
    tensor, position = array_read(array, index=index), index % (len(array) or 1)
    return [array[:position] + array[position + 1 :], tensor]


@own_call
def slice_array(array: TensorArray, *, starts: Ints, ends: Ints) -> list[TensorArray]:
    return [array[starts[0] : ends[0]]]


@own_call
def array_to_tensor(array: TensorArray, *, axis: int = 0, use_stack: bool = False) -> list[Tensor]:
    """The joined tensor, and the size that each part has along the axis."""
    if not array:
        raise InvalidArgument("array_to_tensor: the tensor array is empty.")
    parts = [array_read(array, index=index) for index in range(len(array))]
    joined = apply_inner("stack" if use_stack else "concat", *parts, axis=axis)
    sizes = [(*part.shape, 1)[axis % joined.ndim] for part in parts]
    return [joined, upload(np.array(sizes, np.int32), current_place())]
