"""``DataParallel``: the same model on every worker, kept the same by averaging its gradients."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument, InvalidType, Unimplemented
from paddle_ref.distributed import mpi
from paddle_ref.distributed.collectives import widened
from paddle_ref.distributed.environment import Group, get_rank, get_world_size
from paddle_ref.eager.grad_mode import is_grad_enabled
from paddle_ref.eager.ops.creation import upload
from paddle_ref.eager.ops.inplace import set_value
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.layer import Layer


class DataParallel(Layer):
    """Start from rank 0's weights, and average the gradients at the end of each backward pass.

    ``comm_buffer_size`` is the size of a bucket in MiB. Unused parameters are always found.
    """

    def __init__(
        self,
        layers: Layer,
        strategy: Any = None,
        comm_buffer_size: float = 25,
        last_comm_buffer_size: float = 1,
        find_unused_parameters: bool = False,
        group: Group | None = None,
    ) -> None:
        if not isinstance(layers, Layer):
            raise InvalidType(f"DataParallel wraps a Layer, not a {type(layers).__name__}.")
        if strategy is not None:
            raise Unimplemented("DataParallel: strategy must be None. The launcher sets the ranks.")
        if not comm_buffer_size >= 0:
            raise InvalidArgument(f"DataParallel: comm_buffer_size is {comm_buffer_size} MiB.")
        super().__init__(f"{layers.full_name()}_data_parallel")
        self._layers = layers
        self.find_unused_parameters = find_unused_parameters
        self._bucket_bytes = comm_buffer_size * 2**20
        self._wants_sync = get_world_size(group) > 1
        self._last_forward_wants_sync = False
        if self._wants_sync:
            copy_from_first_worker([*layers.parameters(), *layers.buffers()])

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if is_grad_enabled():
            self._last_forward_wants_sync = self._wants_sync
            # Each time, since a parameter gets a new vertex when it is moved or cast.
            for parameter in self.parameters() if self._wants_sync else []:
                vertex = parameter._own_vertex()
                if self._after_backward not in vertex.after_backward:
                    vertex.after_backward += (self._after_backward,)
        return self._layers(*inputs, **kwargs)

    def _after_backward(self) -> None:
        if self._last_forward_wants_sync:
            average_gradients(self.parameters(), self._bucket_bytes)

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        """The gradients of a forward pass in here only add up. The next ordinary one sends all."""
        before, self._wants_sync = self._wants_sync, False
        try:
            yield
        finally:
            self._wants_sync = before

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        """The wrapped layer's own, so that a checkpoint also loads without the wrapper."""
        if self._save_dtype:  # amp.decorate was given the wrapper
            self._layers._save_dtype = self._save_dtype
        return self._layers.state_dict(*args, **kwargs)

    def set_state_dict(self, *args: Any, **kwargs: Any) -> tuple[list[str], list[str]]:
        return self._layers.set_state_dict(*args, **kwargs)

    set_dict = load_dict = set_state_dict


def copy_from_first_worker(tensors: Sequence[Tensor]) -> None:
    mpi.meet(f"DataParallel({_summary(tensors)})")
    for tensor in tensors:
        values = tensor.numpy()
        mpi.broadcast(values, 0)
        if get_rank() != 0:
            set_value(tensor, values)


def average_gradients(parameters: Sequence[Tensor], bucket_bytes: float) -> None:
    """Replace each gradient with its average over all workers.

    A worker that did not use a parameter contributes zeros. A parameter that no worker used gets no
    gradient.
    """
    mpi.meet(f"backward({_summary(parameters)}, buckets of {bucket_bytes:.0f} bytes)")
    users = np.array([p.grad is not None and not p.stop_gradient for p in parameters], np.int32)
    mpi.all_reduce(users, "SUM")
    used = [parameter for parameter, count in zip(parameters, users, strict=True) if count]
    for bucket in buckets(used, bucket_bytes):
        ends = np.cumsum([parameter.size for parameter in bucket])
        flat = np.zeros(ends[-1], widened(bucket[0].dtype).numpy)
        slots = [s.reshape(p.shape) for p, s in zip(bucket, np.split(flat, ends), strict=False)]
        for parameter, slot in zip(bucket, slots, strict=True):
            if parameter.grad is not None:
                slot[...] = parameter.grad.numpy()
        mpi.all_reduce(flat, "SUM")
        with np.errstate(all="ignore"):  # the loss scaler will detect an overflow
            flat /= get_world_size()
            for parameter, slot in zip(bucket, slots, strict=True):
                dtype = parameter._own_vertex().dtype  # float32 under AMP's master_grad
                parameter.grad = upload(slot.astype(dtype.numpy, copy=False), parameter.place)


def buckets(parameters: Sequence[Tensor], bucket_bytes: float) -> Iterator[list[Tensor]]:
    """Parameters whose gradients travel as one message: of one dtype, and not too many bytes."""
    for dtype in dict.fromkeys(widened(parameter.dtype) for parameter in parameters):
        bucket: list[Tensor] = []
        size = 0
        for parameter in (p for p in parameters if widened(p.dtype) is dtype):
            if bucket and (size + parameter.size) * dtype.itemsize > bucket_bytes:
                yield bucket
                bucket, size = [], 0
            bucket.append(parameter)
            size += parameter.size
        yield bucket


def _summary(tensors: Sequence[Tensor]) -> str:
    """Short, and the same on two workers if their tensors have the same shapes and dtypes."""
    checksum = zlib.crc32(repr([(tensor.shape, tensor.dtype) for tensor in tensors]).encode())
    numbers = sum(tensor.size for tensor in tensors)
    return f"{len(tensors)} tensors of {numbers} numbers, shapes {checksum:08x}"
