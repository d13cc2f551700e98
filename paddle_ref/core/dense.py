"""A tensor as kernels and transforms see it: data only, with no gradient."""

from typing import Any

from paddle_ref.core.dtype import from_numpy
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.core.storage import Storage


class DenseTensor:
    """An array with its storage and layout.

    ``data`` is a NumPy array on the CPU, and the back end's own array type on a card.
    """

    __slots__ = ("data", "dtype", "layout", "storage")

    def __init__(self, data: Any, storage: Storage, layout: Layout = Layout.ANY) -> None:
        self.data = data
        self.storage = storage
        self.layout = layout
        self.dtype = from_numpy(data.dtype)

    @property
    def place(self) -> Place:
        return self.storage.place

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def nbytes(self) -> int:
        return self.data.nbytes

    def read_as(self, layout: Layout) -> "DenseTensor":
        """The same memory with a different layout label. No data moves."""
        return DenseTensor(self.data, self.storage, layout)
