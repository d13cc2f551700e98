"""Reading a pickle of arrays and plain values, without running any code that it names."""

import collections
import pickle
from typing import IO, Any

import numpy as np

from paddle_ref.core.errors import InvalidArgument


class _DType:
    """Stands in for a dtype, whose pickled state could make NumPy read bytes as objects."""

    def __init__(self, code: str, *flags: Any) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "biufcSU":
            raise pickle.UnpicklingError(f"it holds an array of the dtype {self.dtype}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for an array until the whole file is read."""

    def __init__(self, *ignored: Any) -> None:
        self.values = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, shape, dtype, is_fortran, data = state
        data = data.encode("latin1") if isinstance(data, str) else data
        values = np.frombuffer(data, dtype.dtype).reshape(shape, order="F" if is_fortran else "C")
        self.values = values.astype(dtype.dtype.newbyteorder("="))


_KNOWN: dict[str, Any] = {
    "collections.OrderedDict": collections.OrderedDict,
    "_codecs.encode": lambda text, encoding: text.encode("latin1"),
    "builtins.bytes": lambda: b"",
    **{f"builtins.{kind.__name__}": kind for kind in (list, tuple, set, frozenset, complex)},
    "numpy.dtype": _DType,
    "numpy.ndarray": None,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda dtype, data: np.frombuffer(data, dtype.dtype)[0],
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        full = f"{module}.{name}".replace("numpy._core", "numpy.core").replace(
            "__builtin__", "builtins"
        )
        if full not in _KNOWN:
            raise pickle.UnpicklingError(
                f"it asks to run {module}.{name}, and loading runs no code"
            )
        return _KNOWN[full]


def unpickled(file: IO[bytes], name: str) -> Any:
    def unwrapped(obj: Any) -> Any:
        if isinstance(obj, dict):
            return type(obj)((key, unwrapped(value)) for key, value in obj.items())
        if type(obj) in (list, tuple):
            return type(obj)(map(unwrapped, obj))
        return obj.values if isinstance(obj, _Array) else obj

    try:
        return unwrapped(_Unpickler(file, encoding="latin1").load())
    except OSError:
        raise
    except Exception as error:  # damaged bytes can fail in any way
        if isinstance(error, EOFError) or "truncated" in str(error):
            raise InvalidArgument(f"{name} is cut short: it ends in the middle.") from None
        raise InvalidArgument(f"{name} cannot be loaded: {error}.") from None
