"""Layers without parameters. Each keeps a function's options, and calls it on its inputs."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from paddle_ref.core.errors import InvalidType
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn import functional
from paddle_ref.nn.layer import Layer

_RESIZING = "size scale_factor data_format name"


class _Stateless(Layer):
    """The layer's arguments are those that the function has after its tensors."""

    _function: ClassVar[Callable[..., Any]]
    _options: ClassVar[inspect.Signature]

    def __init_subclass__(
        cls, calls: Callable[..., Any] | None = None, tensors: int = 1, options: str = ""
    ) -> None:
        """``options`` names the arguments, if the layer takes fewer, or in another order."""
        if calls:
            parameters = inspect.signature(calls).parameters
            names = options.split() or list(parameters)[tensors:]
            cls._function = staticmethod(calls)
            cls._options = inspect.Signature([parameters[name] for name in names])
            cls.__doc__ = cls.__doc__ or calls.__doc__

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        try:
            self._given = self._options.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise InvalidType(f"{type(self).__name__}: {error}.") from None

    def __getattr__(self, name: str) -> Any:
        if option := self._option_named(name):
            return self._given.get(option, self._options.parameters[option].default)
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if option := self._option_named(name):
            self._given[option] = value
        else:
            super().__setattr__(name, value)

    def _option_named(self, attribute: str) -> str | None:
        """Paddle keeps each option as an attribute, some with an underscore before it."""
        option = {"ksize": "kernel_size"}.get(attribute, attribute.removeprefix("_"))
        is_option = option in self._options.parameters and option not in ("name", "dtype")
        return option if is_option else None

    def forward(self, *tensors: Tensor, **named: Any) -> Any:
        return self._function(*tensors, **named, **self._given)

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self._given.items())


class ReLU(_Stateless, calls=functional.relu): ...


class ReLU6(_Stateless, calls=functional.relu6): ...


class LeakyReLU(_Stateless, calls=functional.leaky_relu): ...


class GELU(_Stateless, calls=functional.gelu): ...


class Sigmoid(_Stateless, calls=functional.sigmoid): ...


class Tanh(_Stateless, calls=functional.tanh): ...


class Softmax(_Stateless, calls=functional.softmax): ...


class LogSoftmax(_Stateless, calls=functional.log_softmax): ...


class Hardswish(_Stateless, calls=functional.hardswish): ...


class Hardsigmoid(_Stateless, calls=functional.hardsigmoid): ...


class Swish(_Stateless, calls=functional.swish): ...


class Silu(_Stateless, calls=functional.silu): ...


class ELU(_Stateless, calls=functional.elu): ...


class SELU(_Stateless, calls=functional.selu): ...


class Softplus(_Stateless, calls=functional.softplus): ...


class Mish(_Stateless, calls=functional.mish): ...


class MaxPool1D(_Stateless, calls=functional.max_pool1d): ...


class AvgPool1D(_Stateless, calls=functional.avg_pool1d): ...


class AdaptiveAvgPool1D(_Stateless, calls=functional.adaptive_avg_pool1d): ...


class MaxPool2D(_Stateless, calls=functional.max_pool2d): ...


class AvgPool2D(_Stateless, calls=functional.avg_pool2d): ...


class AdaptiveAvgPool2D(_Stateless, calls=functional.adaptive_avg_pool2d): ...


class AdaptiveMaxPool2D(_Stateless, calls=functional.adaptive_max_pool2d): ...


class PixelShuffle(_Stateless, calls=functional.pixel_shuffle): ...


class Unfold(
    _Stateless, calls=functional.unfold, options="kernel_sizes dilations paddings strides name"
): ...


class Upsample(_Stateless, calls=functional.interpolate): ...


class UpsamplingNearest2D(_Stateless, calls=functional.interpolate, options=_RESIZING):
    """Resize an image by repeating its pixels."""


class UpsamplingBilinear2D(_Stateless, calls=functional.interpolate, options=_RESIZING):
    """Resize an image by bilinear interpolation, with its corners aligned."""

    def forward(self, *tensors: Tensor, **named: Any) -> Any:
        return super().forward(*tensors, **named, mode="bilinear", align_corners=True)


class CrossEntropyLoss(_Stateless, calls=functional.cross_entropy, tensors=2): ...


class MSELoss(_Stateless, calls=functional.mse_loss, tensors=2): ...


class L1Loss(_Stateless, calls=functional.l1_loss, tensors=2): ...


class BCELoss(_Stateless, calls=functional.binary_cross_entropy, tensors=2): ...


class BCEWithLogitsLoss(
    _Stateless, calls=functional.binary_cross_entropy_with_logits, tensors=2
): ...


class SmoothL1Loss(_Stateless, calls=functional.smooth_l1_loss, tensors=2): ...


class NLLLoss(_Stateless, calls=functional.nll_loss, tensors=2): ...


class KLDivLoss(_Stateless, calls=functional.kl_div, tensors=2): ...


class CTCLoss(_Stateless, calls=functional.ctc_loss, options="blank reduction zero_infinity"):
    def forward(  # type: ignore[override]
        self,
        log_probs: Tensor,
        labels: Tensor,
        input_lengths: Tensor,
        label_lengths: Tensor,
        norm_by_times: bool = False,
    ) -> Tensor:
        tensors = log_probs, labels, input_lengths, label_lengths
        return super().forward(*tensors, norm_by_times=norm_by_times)
