"""Three ways to compile a function, and the cache that keeps the results on disk."""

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
from numba.extending import intrinsic, register_jitable

from paddle_ref.kernels.define import Array
from paddle_ref.packed.simd.target import INSTRUCTION_SET

Strided = Annotated[Array, "a float32 matrix with any strides"]
_STRIDED = types.float32[:, :]

# Compiled code allocates nothing, so it can do without Numba's reference counts (`_nrt`).
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_compiling = threading.RLock()
if sys.platform != "win32":  # a forked child would wait for ever for another thread to let go
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )

# A helper, whose code becomes part of each caller.
inlined = register_jitable(**_OPTIONS, forceinline=True)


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
    """A large function that compiled code calls. Numba would optimize it anew for each caller."""
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    known = {Strided: _STRIDED, Array: types.float32[:, ::1], int: types.intp}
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

    call.library = library  # its machine code lives as long as it does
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
    """Numba misses an edit to another file, so the folder is named after all of ours."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    home = users_folder or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(home, "paddle_ref", f"{INSTRUCTION_SET}-{hashlib.sha1(sources).hexdigest()[:16]}")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
