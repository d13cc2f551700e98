"""The everyday layers."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.eager.grad_mode import no_grad
from paddle_ref.eager.ops.manipulation import flatten
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.functional.activation import prelu
from paddle_ref.nn.functional.common import (
    bilinear,
    dropout,
    dropout2d,
    embedding,
    linear,
    padding_row,
)
from paddle_ref.nn.functional.resizing import pad
from paddle_ref.nn.initializer import Constant
from paddle_ref.nn.layer import Layer


class Identity(Layer):
    """A layer that returns its input unchanged."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Flatten(Layer):
    """Merges a range of axes into one: by default, all axes except the batch axis."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__()
        self.start_axis, self.stop_axis = start_axis, stop_axis

    def forward(self, input: Tensor) -> Tensor:
        return flatten(input, self.start_axis, self.stop_axis)


class Dropout(Layer):
    """Sets each element to 0 with probability ``p`` during training. By default, the other elements
    are divided by ``1 - p``.
    """

    def __init__(
        self,
        p: float = 0.5,
        inplace: bool = False,
        axis: Any = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.p, self.inplace, self.axis, self.mode = p, inplace, axis, mode

    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.axis, self.training, self.inplace, self.mode)

    def extra_repr(self) -> str:
        return f"p={self.p}, axis={self.axis}, mode={self.mode}"


class Dropout2D(Layer):
    """Dropout of whole channels of an image."""

    def __init__(self, p: float = 0.5, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.p, self.data_format = p, data_format

    def forward(self, input: Tensor) -> Tensor:
        return dropout2d(input, self.p, self.training, self.data_format)


class Pad2D(Layer):
    """Add padding around an image. ``padding`` is one number, or left, right, top and bottom."""

    def __init__(
        self,
        padding: Any,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._pad = [padding] * 4 if isinstance(padding, int) else padding
        self._mode, self._value, self._data_format = mode, value, data_format

    def forward(self, x: Tensor) -> Tensor:
        return pad(x, self._pad, self._mode, self._value, self._data_format)


class PReLU(Layer):
    """A leaky relu whose slope is trained: one for all channels, or one for each."""

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, None, False, Constant(init)
        )
        self._data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return prelu(x, self._weight, self._data_format)


class Bilinear(Layer):
    """A layer with two inputs. Output ``k`` is ``x1 @ weight[k] @ x2``, plus a bias."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return bilinear(x1, x2, self.weight, self.bias)


class Linear(Layer):
    """A fully connected layer: ``x @ weight + bias``. The weight has the shape
    ``[in_features, out_features]``.
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        rows, columns = self.weight.shape
        return f"in_features={rows}, out_features={columns}, dtype={self.weight.dtype.name}"


class Embedding(Layer):
    """A trainable table with one row for each id. It replaces each id in its input with
    that row.
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        *,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        rows = checks.positive("Embedding", "num_embeddings", num_embeddings)
        width = checks.positive("Embedding", "embedding_dim", embedding_dim)
        self._num_embeddings, self._embedding_dim = rows, width
        self._padding_idx = padding_row(padding_idx, rows)
        self._lookup = (max_norm, norm_type, sparse, scale_grad_by_freq)
        self.weight = self.create_parameter([rows, width], weight_attr, dtype, device=device)
        self.weight.trainable &= not _freeze
        if _weight is not None:
            self.weight.set_value(_weight)
        elif self._padding_idx is not None:
            with no_grad():
                self.weight[self._padding_idx] = 0

    def forward(self, x: Tensor) -> Tensor:
        return embedding(x, self.weight, self._padding_idx, *self._lookup)

    def extra_repr(self) -> str:
        return ", ".join(map(str, self.weight.shape))
