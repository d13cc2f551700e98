"""The four-part key that tells the kernels of one op apart."""

from typing import NamedTuple

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import DType
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place


class KernelKey(NamedTuple):
    """Identifies a kernel of an op: its place, element type, axis order and library."""

    place: Place
    dtype: DType
    layout: Layout = Layout.ANY
    library: str = "plain"

    def __repr__(self) -> str:
        return f"({self.place.name}, {self.dtype.name}, {self.layout}, {self.library})"


def actual_key(tensor: DenseTensor) -> KernelKey:
    """The key that a tensor has now. Data has no library, so that part is always ``plain``."""
    return KernelKey(tensor.place, tensor.dtype, tensor.layout)
