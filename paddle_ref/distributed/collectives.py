"""Calls that all workers make together. A card's data travels through the host."""

import enum
import pickle
from typing import Any

import numpy as np

from paddle_ref.core.checks import shape_of
from paddle_ref.core.dtype import HALVES, DType, bool_, float32, int32
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.distributed import mpi
from paddle_ref.distributed.environment import Group, get_world_size
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.ops.inplace import set_value
from paddle_ref.eager.tensor import Tensor


class ReduceOp(enum.IntEnum):
    """How ``all_reduce`` combines the workers' values."""

    SUM = 0
    MAX = 1
    MIN = 2
    PROD = 3
    AVG = 4


class Task:
    """A collective has finished when its call returns, even with ``sync_op=False``."""

    def wait(self) -> bool:
        return True

    def is_completed(self) -> bool:
        return True


def all_reduce(
    tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Replace ``tensor`` by the sum, or another reduction, of all workers' tensors."""
    if op not in list(ReduceOp):
        raise InvalidArgument(f"all_reduce: op must be a ReduceOp, not {op!r}.")
    name, described = ReduceOp(op).name, _describe("all_reduce", tensor)
    if get_world_size(group) > 1:
        mpi.meet(f"all_reduce({described}, {name})")
        values = tensor.numpy().astype(widened(tensor.dtype).numpy, copy=False)
        mpi.all_reduce(values, "SUM" if name == "AVG" else name)
        with np.errstate(all="ignore"):
            result = values / get_world_size() if name == "AVG" else values
            set_value(tensor, np.asarray(result, tensor.dtype.numpy))
    return Task()


def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Task:
    """Replace ``tensor`` by that of the worker ``src``."""
    described, size = _describe("broadcast", tensor), get_world_size(group)
    if src not in range(size):
        raise InvalidArgument(f"broadcast: src must be a rank from 0 to {size - 1}, not {src!r}.")
    if size > 1:
        mpi.meet(f"broadcast({described}, src={int(src)})")
        values = tensor.numpy()
        mpi.broadcast(values, int(src))
        set_value(tensor, values)
    return Task()


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Make ``tensor_list`` hold every worker's tensor, in the order of their ranks."""
    described = _describe("all_gather", tensor)
    _check_list("all_gather", tensor_list)
    if get_world_size(group) > 1:
        mpi.meet(f"all_gather({described})")
        gathered = mpi.all_gather(tensor.numpy())
    else:
        gathered = tensor.numpy()[None]
    tensor_list[:] = [upload(np.array(values), tensor.place) for values in gathered]
    return Task()


def all_gather_object(object_list: list[Any], obj: Any, group: Group | None = None) -> None:
    """Make ``object_list`` hold every worker's object. It must be one that can be pickled."""
    _check_list("all_gather_object", object_list)
    pickles = [pickle.dumps(obj)]
    if get_world_size(group) > 1:
        mpi.meet("all_gather_object()")
        longest = mpi.all_gather(np.array(len(pickles[0]))).max()
        padded = np.frombuffer(pickles[0].ljust(longest), np.uint8)  # a pickle knows its own end
        pickles = [row.tobytes() for row in mpi.all_gather(padded)]
    object_list[:] = map(pickle.loads, pickles)


def barrier(group: Group | None = None) -> None:
    """Wait until all workers have come here."""
    if get_world_size(group) > 1:
        mpi.meet("barrier()")


def widened(dtype: DType) -> DType:
    """The dtype to add in. Half precision is rounded once, at the end."""
    if dtype in HALVES:
        return float32
    return int32 if dtype is bool_ else dtype


def _describe(call: str, tensor: Tensor) -> str:
    shape = shape_of(call, tensor)
    return f"{tensor.dtype.name} {list(shape)}"


def _check_list(call: str, given: Any) -> None:
    if not isinstance(given, list):
        raise InvalidType(f"{call}: the results go into a list, not a {type(given).__name__}.")
