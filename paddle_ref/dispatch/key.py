"""The four-part key that tells the kernels of one op apart."""

from typing import NamedTuple

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place


class KernelKey(NamedTuple):
    """Where a kernel runs, on which element type, in which axis order, with whose code."""

    place: Place
    dtype: DType
    layout: Layout = Layout.ANY
    library: str = "plain"

    def __repr__(self) -> str:
        return f"({self.place.name}, {self.dtype.name}, {self.layout}, {self.library})"


def actual_key(tensor: DenseTensor) -> KernelKey:
    """What an input is now. Data belongs to no library, so that part is always ``plain``."""
    return KernelKey(tensor.place, tensor.dtype, tensor.layout)
