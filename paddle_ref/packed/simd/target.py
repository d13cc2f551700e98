"""The instruction set that we compile for, and how code is compiled and cached."""

import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features

from paddle_ref.core.errors import InvalidArgument, unknown

# The float32 lanes in a vector register, and the number of such registers.
INSTRUCTION_SETS = {"avx512": (16, 32), "avx2": (8, 16), "neon": (4, 32), "sse": (4, 16)}


def _instruction_set() -> str:
    """Any choice is correct on any CPU, since LLVM splits vectors that are too wide."""
    if asked := os.environ.get("PADDLE_REF_SIMD", "").strip():
        if asked not in INSTRUCTION_SETS:
            raise InvalidArgument(unknown("PADDLE_REF_SIMD", asked, INSTRUCTION_SETS))
        return asked
    features = numba.config.CPU_FEATURES
    features = (get_host_cpu_features() if features is None else features).split(",")
    by_feature = {"+avx512f": "avx512", "+avx": "avx2", "+sse2": "sse"}
    return next((name for feature, name in by_feature.items() if feature in features), "neon")


INSTRUCTION_SET = _instruction_set()
LANES, REGISTERS = INSTRUCTION_SETS[INSTRUCTION_SET]

# Compiled code allocates nothing, so it can do without Numba's reference counts (`_nrt`).
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
compiled = numba.njit(**_OPTIONS, no_cpython_wrapper=True)
inlined = numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)
_compiling = threading.Lock()


def entry_point(function: Callable[..., None]) -> Callable[..., None]:
    """A function that Python calls. It is compiled on first use, or read from the disk cache."""
    ready: list[Any] = []

    @functools.wraps(function)
    def call(*arguments: Any) -> None:
        if not ready:
            with _compiling:
                ready.append(ready[0] if ready else _compile(function, arguments))
        ready[0](*arguments)

    return call


def _compile(function: Callable[..., None], arguments: tuple[Any, ...]) -> Any:
    signature = tuple(map(numba.typeof, arguments))
    users_folder = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = str(_cache_folder(users_folder))
        dispatcher = numba.njit(**_OPTIONS, cache=True)(function)
        dispatcher.compile(signature)
    except Exception:  # a cache that is unwritable, full or damaged must only cost time
        dispatcher = numba.njit(**_OPTIONS)(function)
        dispatcher.compile(signature)
    finally:
        numba.config.CACHE_DIR = users_folder
    return dispatcher


def _cache_folder(users_folder: str) -> Path:
    """Numba misses an edit to another file, so the folder is named after all of ours."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    home = users_folder or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(home, "paddle_ref", f"{INSTRUCTION_SET}-{hashlib.sha1(sources).hexdigest()[:16]}")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
