"""One core's peak: twelve independent chains of multiply-adds that never leave the registers."""

import numba
import numpy as np
from timing import best_times

from paddle_ref.packed.simd.micro_kernel import add_scaled, load_four, store_four
from paddle_ref.packed.simd.target import LANES
from paddle_ref.packed.simd.vectors import load

REPEATS = 1_000_000


@numba.njit
def _chains(data):
    a, b, c = load_four(data, 0, 0), load_four(data, 1, 0), load_four(data, 2, 0)
    x, y = load(data, 3, 0), load(data, 4, 0)
    for _ in range(REPEATS):
        a, b = add_scaled(a, x, (y, y, y, y)), add_scaled(b, x, (y, y, y, y))
        c = add_scaled(c, x, (y, y, y, y))
    for row, sums in enumerate((a, b, c)):
        store_four(data, row, 0, sums, 4)


def peak_flops():
    data = np.full((5, 4 * LANES), 1e-3, np.float32)
    _chains(data)
    return REPEATS * 12 * LANES * 2 / best_times({"peak": lambda: _chains(data)})["peak"]
