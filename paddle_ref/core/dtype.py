"""Element types. They are our own objects, so bfloat16 support is imported only when used."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from paddle_ref.core.errors import InvalidType, unknown


@dataclass(frozen=True, eq=False)
class DType:
    """An element type. There is one object for each, so ``is`` compares them."""

    name: str
    kind: Literal["bool", "int", "float"]
    itemsize: int

    @functools.cached_property
    def numpy(self) -> np.dtype:
        if self.name == "bfloat16":
            import ml_dtypes

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.name)

    def __repr__(self) -> str:
        return f"paddle.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


bool_ = DType("bool", "bool", 1)
uint8 = DType("uint8", "int", 1)
int8 = DType("int8", "int", 1)
int16 = DType("int16", "int", 2)
int32 = DType("int32", "int", 4)
int64 = DType("int64", "int", 8)
float16 = DType("float16", "float", 2)
bfloat16 = DType("bfloat16", "float", 2)
float32 = DType("float32", "float", 4)
float64 = DType("float64", "float", 8)

INTEGERS = (uint8, int8, int16, int32, int64)
HALVES = (float16, bfloat16)
FLOATS = (*HALVES, float32, float64)
NUMBERS = (*INTEGERS, *FLOATS)
ALL_DTYPES = (bool_, *NUMBERS)
DTYPE_NAMED = {dtype.name: dtype for dtype in ALL_DTYPES}


@functools.cache
def from_numpy(dtype: np.dtype) -> DType:
    return as_dtype(dtype.name)


def as_dtype(given: Any) -> DType:
    """Convert a name, or anything that NumPy accepts as a dtype, to a ``DType``."""
    if isinstance(given, DType):
        return given
    if isinstance(given, str) and given in DTYPE_NAMED:
        return DTYPE_NAMED[given]
    try:
        return DTYPE_NAMED[np.dtype(given).name]
    except (TypeError, KeyError):
        raise InvalidType(unknown("dtype", given, DTYPE_NAMED)) from None


def promote(a: DType, b: DType) -> DType:
    """The smallest dtype that holds both. A float and an integer give the float, of any width."""
    if a is b:
        return a
    if {a, b} == {float16, bfloat16}:
        return float32
    if {a, b} == {uint8, int8}:
        return int16
    return max(a, b, key=ALL_DTYPES.index)


def holds(dtype: DType, number: Any) -> bool:
    """Whether ``number`` can be stored without wrapping around. A float dtype only rounds it."""
    if dtype.kind != "int":
        return True
    bits = 8 * dtype.itemsize
    return (
        0 <= number < 2**bits if dtype is uint8 else -(2 ** (bits - 1)) <= number < 2 ** (bits - 1)
    )
