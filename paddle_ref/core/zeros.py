"""Zeros that take no memory until they are written.

A cleared gradient is as large as its parameter, and is nearly always replaced before anything
writes to it. ``np.zeros`` often fills memory that was used before, so the cleared gradients
together would cost as much as a second copy of the model.
"""

import math
import mmap

import numpy as np

# Below these sizes in bytes, there is little to save. Above them, NumPy asks the system itself.
_FROM_THE_SYSTEM = range(2**18, 2**25)


def untouched_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    nbytes = math.prod(shape) * dtype.itemsize
    if nbytes not in _FROM_THE_SYSTEM:
        return np.zeros(shape, dtype)
    # With ACCESS_COPY, a forked worker gets pages of its own, as it does for any other array.
    return np.ndarray(shape, dtype, mmap.mmap(-1, nbytes, access=mmap.ACCESS_COPY))
