"""``paddle.static``: only what eager code mentions. Building static graphs is out of scope."""

from typing import Any

from paddle_ref.core.dtype import as_dtype
from paddle_ref.core.errors import MissingAPI
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing import stand_ins
from paddle_ref.static import amp, nn

__all__ = ["InputSpec", "amp", "nn"]


class InputSpec:
    """The shape and dtype of an input. None or -1 is a size that may vary."""

    def __init__(
        self,
        shape: Any,
        dtype: Any = "float32",
        name: str | None = None,
        stop_gradient: bool = False,
    ) -> None:
        self.shape = tuple(-1 if size is None else int(size) for size in shape)
        self.dtype, self.name, self.stop_gradient = as_dtype(dtype), name, stop_gradient

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> "InputSpec":
        return cls(tensor.shape, tensor.dtype, name or tensor.name)

    @classmethod
    def from_numpy(cls, ndarray: Any, name: str | None = None) -> "InputSpec":
        return cls(ndarray.shape, ndarray.dtype, name)

    def __repr__(self) -> str:
        return f"InputSpec(shape={self.shape}, dtype={self.dtype}, name={self.name})"


def __getattr__(name: str) -> Any:
    if (found := stand_ins.find("paddle.static", name)) is not stand_ins.ABSENT:
        return found
    raise MissingAPI(
        f"paddle_ref does not implement paddle.static.{name}: it runs eager code only."
    )
