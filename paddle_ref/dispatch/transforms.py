"""Data transforms. They do not depend on the op, so each is registered once, for all ops."""

from collections.abc import Callable
from time import perf_counter

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.errors import InvalidArgument, NotFound, unknown
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import LISTENERS, TransformEvent, announce
from paddle_ref.dispatch.key import KernelKey, actual_key

Transform = Callable[..., DenseTensor]

# In the order in which they are applied: layout and dtype on the original device, then the move.
PARTS = ("layout", "dtype", "place")
TRANSFORMS: dict[tuple[str, object, object], Transform] = {}


def register_transform(
    part: str, function: Transform, *, source: object = None, target: object = None
) -> None:
    """Let ``function(tensor, target)`` change one part of a key, for one pair or for all."""
    if part not in PARTS:
        raise InvalidArgument(unknown("part of a key", part, PARTS))
    TRANSFORMS[part, source, target] = function


def transform(
    tensor: DenseTensor, needed: KernelKey, op: str | None = None, name: str = "tensor"
) -> DenseTensor:
    """A temporary tensor with the needed key, or ``tensor`` if it fits. It is never modified."""
    for part in PARTS:
        source, target = getattr(tensor, part), getattr(needed, part)
        if source == target:
            continue
        function = TRANSFORMS.get((part, source, target)) or TRANSFORMS.get((part, None, None))
        if function is None:
            raise NotFound(f"No {part} transform from {source} to {target} is registered.")
        before, start = actual_key(tensor), perf_counter()
        tensor = function(tensor, target)
        if LISTENERS:
            after, end = actual_key(tensor), perf_counter()
            announce(TransformEvent(op, name, part, before, after, tensor.nbytes, start, end))
    return tensor


def unblocked(tensor: DenseTensor) -> DenseTensor:
    """The tensor with its memory in the order of its shape, as code outside dispatch expects."""
    if tensor.layout != Layout.BLOCKED:
        return tensor
    return transform(tensor, actual_key(tensor)._replace(layout=Layout.ANY))


def copy_to(tensor: DenseTensor, place: Place) -> DenseTensor:
    """The place transform. Going through the host lets any two back ends exchange data."""
    on_host = BACKENDS[tensor.place.device].download(tensor.data)
    data = BACKENDS[place.device].upload(on_host, place.card)
    return DenseTensor(data, Storage(place), tensor.layout)


register_transform("place", copy_to)
