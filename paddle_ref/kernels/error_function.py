"""The error function. NumPy lacks it, and Python's own takes only one number at a time.

So we fit a polynomial to Python's function once, and evaluate that polynomial on whole arrays.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from paddle_ref.kernels.define import Array, gradient, kernel, overridable
from paddle_ref.kernels.shapes import like_first

UNDERFLOWS = 26.0  # beyond this, erfc is too small even for float64
SHIFT = 3.0


@kernel(shape=like_first)
def erf(x: Array) -> Array:
    """Near zero, ``1 - erfc(x)`` would lose its digits, so erf has its own polynomial there."""
    near_zero, _ = polynomials(x.dtype == np.float64)
    return np.where(np.abs(x) < 1, x * near_zero(x * x), 1 - erfc(x))


@gradient(erf)
def erf_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * (2 / math.sqrt(math.pi)) * np.exp(-x * x)


@overridable
def erfc(x: Array) -> Array:
    """``1 - erf(x)``. Divided by ``exp(-x * x)`` and by ``t``, it is a smooth function of ``t``."""
    _, smooth_part = polynomials(x.dtype == np.float64)
    t = 1 / (np.minimum(np.abs(x), UNDERFLOWS) + SHIFT)
    sign = np.sign(x) + (x == 0)
    return (1 - sign) + sign * (smooth_part(t) * t * np.exp(-x * x))


@functools.cache
def polynomials(is_double: bool) -> tuple["Polynomial", "Polynomial"]:
    shares = ((np.polynomial.chebyshev.chebpts1(200) + 1) / 2).tolist()
    near_zero = {share**2: math.erf(share) / share for share in shares}
    # These points are float32 numbers, so their squares are exact.
    points = [float(np.float32(UNDERFLOWS * share**2)) for share in shares]
    smooth = {1 / (x + SHIFT): math.erfc(x) * math.exp(x * x) * (x + SHIFT) for x in points}
    return _fitted(near_zero, 12 if is_double else 6), _fitted(smooth, 22 if is_double else 9)


class Polynomial(NamedTuple):
    """A polynomial in ``x * scale + offset``. The constant is its first coefficient."""

    scale: float
    offset: float
    coefficients: list[float]

    def __call__(self, x: Array) -> Array:
        """Horner's rule. Unlike NumPy's ``polyval``, it keeps the dtype and reuses its memory."""
        *lower, highest = self.coefficients
        x, total = x * self.scale + self.offset, np.full_like(x, highest)
        for coefficient in reversed(lower):
            total *= x
            total += coefficient
        return total


def _fitted(values: dict[float, float], degree: int) -> Polynomial:
    series = np.polynomial.Chebyshev.fit(list(values), list(values.values()), degree)
    offset, scale = map(float, series.mapparms())
    return Polynomial(scale, offset, np.polynomial.chebyshev.cheb2poly(series.coef).tolist())
