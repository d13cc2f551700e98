"""oneMKL's packed matrix product, through ctypes. The library is loaded on first use."""

import ctypes
import functools
import os
import sys
from ctypes import c_float, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

from paddle_ref.kernels.define import Array

ROW_MAJOR, NO_TRANS, TRANS, PACKED, B_MATRIX = 101, 111, 112, 151, 162
HOW_TO_INSTALL = "install it with `pip install mkl` (x86-64 Linux and Windows only)"


@functools.cache
def _load() -> ctypes.CDLL | str:
    """The library, or the reason why there is none."""
    from importlib import metadata

    # The wheel puts it beside the interpreter, where the system's loader does not look.
    try:
        files = metadata.files("mkl") or []
    except metadata.PackageNotFoundError:
        files = []
    found = [f for f in files if f.name.startswith(("libmkl_rt.so", "mkl_rt."))]
    if not found:
        return f"oneMKL is not installed; {HOW_TO_INSTALL}"
    try:
        mkl = ctypes.CDLL(str(found[0].locate()))
    except OSError as error:
        return f"oneMKL does not load ({error}); {HOW_TO_INSTALL}"
    # MKL_INTERFACE_LAYER makes its integers 32 or 64 bits wide. On x86-64 every argument has
    # 64 bits to itself, of which a narrow one uses the low half, so wide ones suit both.
    matrix: list[Any] = [c_void_p, c_int64]  # its address, and the distance between its rows
    mkl.cblas_sgemm_pack_get_size.argtypes = [c_int64] * 4
    mkl.cblas_sgemm_pack_get_size.restype = c_size_t
    mkl.cblas_sgemm_pack.argtypes = [*[c_int64] * 6, c_float, *matrix, c_void_p]
    mkl.cblas_sgemm_compute.argtypes = [*[c_int64] * 6, *matrix, *matrix, c_float, *matrix]
    if sys.platform != "win32":  # a forked child would wait for OpenMP threads that it lacks
        os.register_at_fork(after_in_child=lambda: mkl.MKL_Set_Num_Threads(1))
        # The forking thread may have its own thread count, which takes priority. threadpoolctl sets
        # one.
        os.register_at_fork(after_in_child=lambda: mkl.MKL_Set_Num_Threads_Local(1))
    return mkl


def why_unavailable() -> str | None:
    loaded = _load()
    return loaded if isinstance(loaded, str) else None


def library() -> ctypes.CDLL:
    loaded = _load()
    assert not isinstance(loaded, str), "selection offers these kernels only if oneMKL loads"
    return loaded


class PackedMatrix:
    """A float32 matrix B, rearranged once into the order in which oneMKL reads it."""

    def __init__(self, weight: Array, transposed: bool) -> None:
        weight = np.ascontiguousarray(weight)
        self.k, self.n = weight.T.shape if transposed else weight.shape
        # Packed for m = 1 and then used with any m, as Paddle's layer did.
        size = library().cblas_sgemm_pack_get_size(B_MATRIX, 1, self.n, self.k)
        self.buffer = np.empty(size, np.uint8)  # must never be copied or moved
        library().cblas_sgemm_pack(
            *(ROW_MAJOR, B_MATRIX, TRANS if transposed else NO_TRANS),
            *(1, self.n, self.k),
            *(1.0, weight.ctypes.data, weight.shape[1]),
            self.buffer.ctypes.data,
        )

    def multiply(self, rows: Array) -> Array:
        """``rows @ B``."""
        rows = np.ascontiguousarray(rows)
        out = np.empty((len(rows), self.n), np.float32)
        library().cblas_sgemm_compute(
            *(ROW_MAJOR, NO_TRANS, PACKED),
            *(len(rows), self.n, self.k),
            *(rows.ctypes.data, self.k),
            *(self.buffer.ctypes.data, self.n),
            *(0.0, out.ctypes.data, self.n),
        )
        return out
