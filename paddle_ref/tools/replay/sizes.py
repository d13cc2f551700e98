"""The magnitude that an error is measured against: that of the result, near the error."""

from collections.abc import Iterator

import numpy as np

from paddle_ref.tools.replay.tolerances import DAMAGE, RUIN

ENOUGH = 8  # fewer elements than this may all be near zero by chance
DEAD = 1e-6  # trained models have unused channels, whose values have shrunk below this


def as_real(array: np.ndarray) -> np.ndarray:
    """Convert without loss to a dtype in which NumPy computes fast."""
    is_narrow = array.dtype.itemsize <= 4 and array.dtype.kind not in "iu"
    return array.astype(np.float32 if is_narrow else np.float64, copy=False)


def finite_part(array: np.ndarray) -> np.ndarray:
    is_finite = np.isfinite(array)
    return array if is_finite.all() else np.where(is_finite, array, 0)


def overall_size(array: np.ndarray) -> float:
    """The root of the mean square."""
    flat = array.reshape(-1)
    total = float(flat @ flat)
    if not 1e-30 < total < 1e30:  # the squares left the range of float32
        flat = finite_part(flat)
        largest = float(np.abs(flat).max(initial=0))
        return largest and largest * float(np.sqrt(np.mean(np.square(flat / largest))))
    return (total / flat.size) ** 0.5


def local_size(array: np.ndarray) -> np.ndarray:
    """For each element, the smallest magnitude among its slices, such as its row or channel."""
    overall = overall_size(array)
    size = np.ones((1,) * array.ndim, array.dtype)
    squares = np.square(finite_part(array) / (overall or 1))
    for others in _slicings(array):
        size = np.minimum(size, np.sqrt(squares.mean(others, keepdims=True)))
    return size * overall


def damaged(error: np.ndarray, expected: np.ndarray, by_slice: bool) -> np.ndarray | None:
    """The elements whose error is too large, if they are a whole tensor, a whole slice, or a
    quarter of the tensor.
    """
    overall = overall_size(expected)
    is_off = error > DAMAGE * np.abs(expected)
    if not is_off.any():
        return None
    if not overall or overall_size(error) > DAMAGE * overall:
        return is_off
    if not by_slice:
        return None
    counts = np.abs(expected) > DEAD * min(overall, 1)
    if np.count_nonzero(is_off & counts) >= max(np.count_nonzero(counts) / 4, 2):
        return is_off
    excess = np.square(error / overall) - np.square(finite_part(expected) * (RUIN / overall))
    is_ruined = np.zeros((1,) * error.ndim, bool)
    for others in _slicings(error):
        is_over = excess.sum(others, keepdims=True) > 0
        if is_over.any():
            is_ruined = is_ruined | is_over & (counts.sum(others, keepdims=True) >= ENOUGH)
    return is_off & is_ruined if is_ruined.any() else None


def _slicings(array: np.ndarray) -> Iterator[tuple[int, ...]]:
    """For each axis along which the array has meaningful slices, all the other axes."""
    for axis, length in enumerate(array.shape):
        if length > 1 and array.size >= ENOUGH * length:
            yield tuple(other for other in range(array.ndim) if other != axis)
