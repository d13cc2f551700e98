"""Normalization layers."""

import math
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.checks import shape_of
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.ops.arithmetic import activated
from paddle_ref.eager.parameter import ParamAttr
from paddle_ref.eager.tensor import Tensor
from paddle_ref.nn.functional.normalization import batch_norm, group_norm, instance_norm, layer_norm
from paddle_ref.nn.initializer import Constant
from paddle_ref.nn.layer import Layer


class Normalization(Layer):
    """A normalization layer. Its parameters stay float32 when a model is cast to low precision."""


class _BatchNorm(Normalization):
    _ranks: tuple[int, ...]
    _default_format = "NCHW"

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str | None = None,
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._num_features = checks.positive(type(self).__name__, "num_features", num_features)
        self._momentum, self._epsilon, self._use_global_stats = momentum, epsilon, use_global_stats
        self._data_format = data_format or self._default_format
        self._dtype = "float64" if self._dtype == "float64" else "float32"
        shape = [num_features]
        self.weight = self.create_parameter(shape, weight_attr, None, False, Constant(1))
        self.bias = self.create_parameter(shape, bias_attr, is_bias=True)
        # As in Paddle, the running statistics are parameters that are not trained.
        self._mean = self.create_parameter(shape, ParamAttr(None, Constant(0), trainable=False))
        self._variance = self.create_parameter(shape, ParamAttr(None, Constant(1), trainable=False))

    def forward(self, input: Tensor) -> Tensor:
        if len(shape_of(type(self).__name__, input)) not in self._ranks:
            ranks = " or ".join(map(str, self._ranks))
            raise InvalidArgument(f"{type(self).__name__}: {input.shape} must have {ranks} axes.")
        return batch_norm(
            input,
            self._mean,
            self._variance,
            self.weight,
            self.bias,
            self.training,
            self._momentum,
            self._epsilon,
            self._data_format,
            self._use_global_stats,
        )

    def extra_repr(self) -> str:
        return (
            f"num_features={self._num_features}, momentum={self._momentum}, epsilon={self._epsilon}"
        )


class BatchNorm1D(_BatchNorm):
    """Batch normalization of each channel, for inputs of shape ``[N, C]`` or ``[N, C, L]``."""

    _ranks, _default_format = (2, 3), "NCL"


class BatchNorm2D(_BatchNorm):
    """Batch normalization of each channel, for images of shape ``[N, C, H, W]`` by default."""

    _ranks = (4,)


class BatchNorm(_BatchNorm):
    """Paddle's older layer, which takes any rank and may end with an activation."""

    _ranks = (2, 3, 4, 5)

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        forced = bool(use_global_stats) if use_global_stats or trainable_statistics else None
        super().__init__(
            num_channels, momentum, epsilon, param_attr, bias_attr, data_layout, forced
        )
        self._act, self.training = act, not is_test
        self._mean.name = moving_mean_name or self._mean.name
        self._variance.name = moving_variance_name or self._variance.name
        if "64" in str(dtype):
            self.to(dtype=dtype)

    def forward(self, input: Tensor) -> Tensor:
        return activated(super().forward(input), self._act)


class LayerNorm(Normalization):
    """Normalizes each sample over its last axes, then applies a trainable scale and bias."""

    def __init__(
        self,
        normalized_shape: Any,
        epsilon: float = 1e-5,
        *,
        eps: float | None = None,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._normalized_shape = checks.new_shape("LayerNorm", normalized_shape)
        self._epsilon = epsilon if eps is None else eps
        weight_attr = weight_attr if elementwise_affine else False
        bias_attr = bias_attr if elementwise_affine and bias else False
        flat = [math.prod(self._normalized_shape)]
        self.weight = self.create_parameter(flat, weight_attr, None, False, Constant(1), device)
        self.bias = self.create_parameter(flat, bias_attr, None, True, None, device)

    def forward(self, input: Tensor) -> Tensor:
        return layer_norm(input, self._normalized_shape, self.weight, self.bias, self._epsilon)

    def extra_repr(self) -> str:
        return f"normalized_shape={list(self._normalized_shape)}, epsilon={self._epsilon}"


class GroupNorm(Layer):
    """Give each group of channels of each sample the mean 0 and the variance 1."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        *,
        eps: float | None = None,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._num_groups, self._num_channels = num_groups, num_channels
        self._epsilon, self._data_format = epsilon if eps is None else eps, data_format
        weight_attr, bias_attr = (weight_attr, bias_attr) if affine else (False, False)
        shape = [num_channels]
        self.weight = self.create_parameter(shape, weight_attr, None, False, Constant(1), device)
        self.bias = self.create_parameter(shape, bias_attr, None, True, None, device)

    def forward(self, input: Tensor) -> Tensor:
        tensors = self.weight, self.bias
        return group_norm(input, self._num_groups, self._epsilon, *tensors, self._data_format)

    def extra_repr(self) -> str:
        return f"num_groups={self._num_groups}, num_channels={self._num_channels}"


class InstanceNorm2D(Normalization):
    """Give each channel of each image the mean 0 and the variance 1."""

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: Any = None,
        bias_attr: Any = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._epsilon, self._data_format = epsilon, data_format
        self.scale = self.create_parameter([num_features], weight_attr, None, False, Constant(1))
        self.bias = self.create_parameter([num_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        checks.require_rank("InstanceNorm2D", "input", input, "NCHW")
        options: dict[str, Any] = {"eps": self._epsilon, "data_format": self._data_format}
        return instance_norm(input, weight=self.scale, bias=self.bias, **options)
