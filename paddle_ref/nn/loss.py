"""Losses as layers."""

from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.functional.loss import cross_entropy, mse_loss
from paddle_ref.nn.layer import Layer


class CrossEntropyLoss(Layer):
    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        soft_label: bool = False,
        axis: int = -1,
        use_softmax: bool = True,
        label_smoothing: float = 0.0,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = weight
        self._options = (ignore_index, reduction, soft_label, axis, use_softmax, label_smoothing)

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return cross_entropy(input, label, self.weight, *self._options)


class MSELoss(Layer):
    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = reduction

    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return mse_loss(input, label, self.reduction)
