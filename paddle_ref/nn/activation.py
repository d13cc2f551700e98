"""Activations as layers."""

from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn import functional
from paddle_ref.nn.layer import Layer


class _Activation(Layer):
    def __init__(self, name: str | None = None) -> None:
        super().__init__()


class ReLU(_Activation):
    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x)


class Sigmoid(_Activation):
    def forward(self, x: Tensor) -> Tensor:
        return functional.sigmoid(x)


class Tanh(_Activation):
    def forward(self, x: Tensor) -> Tensor:
        return functional.tanh(x)


class _AlongAxis(Layer):
    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__()
        self._axis = axis

    def extra_repr(self) -> str:
        return f"axis={self._axis}"


class Softmax(_AlongAxis):
    def forward(self, x: Tensor) -> Tensor:
        return functional.softmax(x, self._axis)


class LogSoftmax(_AlongAxis):
    def forward(self, x: Tensor) -> Tensor:
        return functional.log_softmax(x, self._axis)
