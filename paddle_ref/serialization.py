"""``paddle.save`` and ``paddle.load``, in Paddle's own format: a pickle of NumPy arrays."""

import collections
import contextlib
import os
import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from paddle_ref.core.checks import shape_of
from paddle_ref.core.dtype import bfloat16
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.eager.ops.creation import is_tensor, to_tensor
from paddle_ref.eager.tensor import Tensor
from paddle_ref.storing import tensor_file
from paddle_ref.storing.files import replacing
from paddle_ref.storing.unpickling import unpickled

_NAMES, _PIECES = "StructuredToParameterName@@", "UnpackBigParamInfor@@"
_CONTAINERS = (list, tuple, set, frozenset)
_PLAIN = (bool, int, float, complex, str, bytes, type(None))


def save(obj: Any, path: Any, protocol: int = 4, *, use_binary_format: bool = False) -> None:
    """Write tensors, arrays, numbers and strings, in any nested dicts and lists, to ``path``. An
    existing file is replaced as a whole.
    """
    if use_binary_format:
        shape_of("save with use_binary_format", obj)
        with _opened_to_write(path) as file:
            file.write(tensor_file.encode(obj.numpy()))
        return
    if protocol not in (2, 3, 4):
        raise InvalidArgument(f"save: protocol must be 2, 3 or 4, not {protocol!r}.")
    content = _picklable(obj)
    if _is_state_dict(obj):  # tensors are plain arrays; names are stored separately
        tensors = [key for key, value in obj.items() if isinstance(value, Tensor)]
        names = {key: content[key][0] for key in tensors}
        content = {**content, **{key: content[key][1] for key in tensors}, _NAMES: names}
    with _opened_to_write(path) as file:
        pickle.dump(content, file, protocol)


def load(path: Any, return_numpy: bool = False, keep_name_table: bool = False) -> Any:
    """Read a file that ``save`` or real Paddle wrote, and put its tensors on the current device."""
    with _opened_to_read(path) as file:
        label = getattr(path, "name", "The buffer") if file is path else str(path)
        position = file.tell()
        is_binary = file.read(len(tensor_file.START)) == tensor_file.START
        file.seek(position)
        if is_binary:
            values = tensor_file.decode(file.read(), label)
            return values if return_numpy else to_tensor(values)
        content = unpickled(file, label)

    if isinstance(content, dict):
        _join_pieces(content)
        names = content.get(_NAMES, {}) if keep_name_table else content.pop(_NAMES, {})
        content |= {key: (names[key], content[key]) for key in names if _is_array(content.get(key))}
    if return_numpy:
        return _restored(content, lambda name, array: array)
    if _holds(content, _is_named_array):  # beside tensors, an array without a name was an array
        return _restored(content, lambda name, array: _tensor_of(name, array) if name else array)
    return _restored(content, _tensor_of)


def _join_pieces(content: dict[str, Any]) -> None:
    """With the protocols 2 and 3, Paddle cuts a large tensor into pieces."""
    for key, pieces in content.pop(_PIECES, {}).items():
        whole = np.concatenate([content.pop(piece) for piece in pieces["slices"]])
        content[key] = whole.reshape(pieces["OriginShape"])


def _is_state_dict(obj: Any) -> bool:
    return isinstance(obj, dict) and all(
        is_tensor(value) or (isinstance(value, dict) and not _holds(value, is_tensor))
        for value in obj.values()
    )


def _holds(obj: Any, is_wanted: Callable[[Any], bool]) -> bool:
    """Whether ``obj`` or something within it is wanted. The search ends at the first find."""
    if is_wanted(obj):
        return True
    if isinstance(obj, dict):
        obj = list(obj.values())
    return type(obj) in _CONTAINERS and any(_holds(member, is_wanted) for member in obj)


def _tensor_of(name: str | None, array: np.ndarray) -> Tensor:
    tensor = to_tensor(array.view(bfloat16.numpy) if array.dtype == np.uint16 else array)
    tensor.name = name or tensor.name
    return tensor


def _array_of(tensor: Tensor) -> np.ndarray:
    """NumPy has no bfloat16, so Paddle stores its bits as uint16."""
    return tensor.numpy().view(np.uint16) if tensor.dtype is bfloat16 else tensor.numpy()


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and (
        value.dtype.kind in "bif" or value.dtype in (np.uint8, np.uint16)
    )


def _is_named_array(obj: Any) -> bool:
    """A tensor is pickled as the pair of its name and its values."""
    return type(obj) is tuple and len(obj) == 2 and isinstance(obj[0], str) and _is_array(obj[1])


def _picklable(obj: Any) -> Any:
    if isinstance(obj, Tensor):
        return obj.name, _array_of(obj)
    if isinstance(obj, Mapping):
        kind = collections.OrderedDict if isinstance(obj, collections.OrderedDict) else dict
        return kind((_picklable(key), _picklable(value)) for key, value in obj.items())
    if kinds := [kind for kind in _CONTAINERS if isinstance(obj, kind)]:
        return kinds[0](_picklable(member) for member in obj)
    is_numpy_data = isinstance(obj, np.ndarray | np.generic) and not obj.dtype.hasobject
    if type(obj) in _PLAIN or is_numpy_data:
        return obj
    raise InvalidType(
        f"save: a {type(obj).__name__} could not be loaded again without running code. "
        "Save its state_dict(), or plain numbers, strings, lists and dicts."
    )


def _restored(obj: Any, restore: Callable[[str | None, np.ndarray], Any]) -> Any:
    if _is_named_array(obj):
        return restore(*obj)
    if isinstance(obj, dict):
        return type(obj)((key, _restored(value, restore)) for key, value in obj.items())
    if type(obj) in (list, tuple):
        return type(obj)(_restored(member, restore) for member in obj)
    return restore(None, obj) if _is_array(obj) else obj


def _opened_to_write(path: Any) -> Any:
    if hasattr(path, "write"):
        return contextlib.nullcontext(path)
    if not os.path.basename(path):  # noqa: PTH119  # pathlib would drop the slash
        raise InvalidArgument(f"save: {path!r} names a folder. Add a file name.")
    return replacing(Path(path), binary=True)


@contextlib.contextmanager
def _opened_to_read(path: Any) -> Iterator[IO[bytes]]:
    if hasattr(path, "read"):
        yield path
        return
    if not Path(path).is_file():
        beside = [p.name for p in Path(path).parent.glob("*") if p.stem == Path(path).stem]
        raise InvalidArgument(
            f"There is no file {path}." + (f" Did you mean {min(beside)}?" if beside else "")
        )
    with Path(path).open("rb") as file:
        yield file
