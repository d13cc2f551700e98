"""The ways to compile a function, and the cache that keeps the results on disk."""

import functools
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd.target import INSTRUCTION_SET

Strided = Annotated[Array, "a float32 matrix with any strides"]
Words = Annotated[Array, "an int32 matrix, in whose words the numbers of an int8 pack lie"]
_STRIDED = types.float32[:, :]

# Compiled code allocates nothing, so it can do without Numba's reference counts (`_nrt`).
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_compiling = threading.RLock()
if sys.platform != "win32":  # a forked child would deadlock if another thread held the lock
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )

# A helper, whose code becomes part of each caller.
inlined = register_jitable(**_OPTIONS, forceinline=True)


def by_pack(in_float32: Any) -> Any:
    """A helper with two versions, chosen by the dtype of its last argument, which is a pack. The
    decorated function is for float32, and ``helper.in_int8`` registers the one for int8.
    """

    def version_for(dtype: Any, function: Any) -> None:
        def choose(*kinds: Any) -> Any:
            return function if kinds[-1].dtype == dtype else None

        options = {**_OPTIONS, "forceinline": True}
        overload(in_float32, jit_options=options, strict=False)(functools.wraps(function)(choose))

    version_for(types.float32, in_float32)
    in_float32.in_int8 = functools.partial(version_for, types.int32)
    return in_float32


def entry_point(function: Callable[..., None]) -> Callable[..., None]:
    """A function that Python calls. It is compiled on first use, and runs without the GIL."""
    ready: list[Any] = []

    def compile_for(arguments: tuple[Any, ...]) -> Any:
        pairs = zip(function.__annotations__.values(), arguments, strict=False)
        signature = tuple(_STRIDED if kind is Strided else numba.typeof(a) for kind, a in pairs)
        options = {**_OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
        return _cached(lambda cache: numba.njit([signature], cache=cache, **options)(function))

    @functools.wraps(function)
    def call(*arguments: Any) -> None:
        if not ready:
            with _compiling:
                ready.append(ready[0] if ready else compile_for(arguments))
        ready[0](*arguments)

    return call


def linked(function: Callable[..., None]) -> Any:
    """A large function that compiled code calls. It is compiled once, because Numba would otherwise
    optimize it again for each caller.
    """
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    known = {
        Strided: _STRIDED,
        Array: types.float32[:, ::1],
        Words: types.int32[:, ::1],
        int: types.intp,
    }
    signature = types.void(*(known[kind] for kind in kinds))
    library = _cached(lambda cache: numba.cfunc(signature, cache=cache, **_OPTIONS)(function))
    symbol = f"paddle_ref_{function.__name__}"
    llvmlite.binding.add_symbol(symbol, library.address)

    def generate(context: Any, builder: Any, called: Any, values: Any) -> Any:
        given = zip(
            cgutils.unpack_tuple(builder, values[0]), called.args[0], signature.args, strict=True
        )
        operands = [context.cast(builder, value, has, needs) for value, has, needs in given]
        result = context.get_value_type(types.void)
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), operands)

    @intrinsic
    def call(context: Any, *arguments: Any) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), generate

    call.library = library  # keep the machine code alive
    return call


def _cached(compile: Callable[[bool], Any]) -> Any:
    with _compiling:
        users_folder = numba.config.CACHE_DIR
        try:
            numba.config.CACHE_DIR = str(_cache_folder(users_folder))
            return compile(True)
        except Exception:  # a cache that is unwritable, full or damaged must only cost time
            return compile(False)
        finally:
            numba.config.CACHE_DIR = users_folder


def _cache_folder(users_folder: str) -> Path:
    """The folder's name is a hash of all our sources, because Numba does not notice an edit to a
    function in another file.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    home = users_folder or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(home, "paddle_ref", f"{INSTRUCTION_SET}-{hashlib.sha1(sources).hexdigest()[:16]}")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
