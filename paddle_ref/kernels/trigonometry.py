"""Functions of angles, in radians, and their inverses."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.kernels.define import Array, gradient, kernel
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import like_first


@kernel(shape=like_first)
def sin(x: Array) -> Array:
    return np.sin(x)


@gradient(sin)
def sin_grad(x: Array, out_grad: Array) -> Array:
    return out_grad * np.cos(x)


@kernel(shape=like_first)
def cos(x: Array) -> Array:
    return np.cos(x)


@gradient(cos)
def cos_grad(x: Array, out_grad: Array) -> Array:
    return -out_grad * np.sin(x)


@kernel(shape=like_first)
def tan(x: Array) -> Array:
    return np.tan(x)


@gradient(tan)
def tan_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / np.cos(x) ** 2


@kernel(shape=like_first)
def asin(x: Array) -> Array:
    return np.arcsin(x)


@gradient(asin)
def asin_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / np.sqrt(1 - x * x)


@kernel(shape=like_first)
def acos(x: Array) -> Array:
    return np.arccos(x)


@gradient(acos)
def acos_grad(x: Array, out_grad: Array) -> Array:
    return -asin_grad(x, out_grad)


@kernel(shape=like_first)
def atan(x: Array) -> Array:
    return np.arctan(x)


@gradient(atan)
def atan_grad(x: Array, out_grad: Array) -> Array:
    return out_grad / (1 + x * x)


@kernel(shape=like_first)
def atan2(x: Array, y: Array) -> Array:
    return np.arctan2(x, y)


@lowers(atan2)
def _atan2(op: str, x: Operand, y: Operand) -> Any:
    checks.require_shape(op, "y", y, x.shape)
    return {}


@gradient(atan2)
def atan2_grad(x: Array, y: Array, out_grad: Array) -> tuple[Array, Array]:
    share = out_grad / (x * x + y * y)
    return share * y, -share * x
