"""``paddle.nn.initializer``: the values that a parameter starts with."""

import math
from dataclasses import dataclass
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.dtype import HALVES, DType, float32
from paddle_ref.core.errors import InvalidArgument, InvalidType
from paddle_ref.eager.apply import create
from paddle_ref.eager.ops import creation, random
from paddle_ref.eager.parameter import ParamAttr, Parameter, unique_name
from paddle_ref.eager.settings import dtype_or_default
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names as _missing_names

__all__ = [
    "Assign",
    "Constant",
    "Initializer",
    "KaimingNormal",
    "KaimingUniform",
    "Normal",
    "TruncatedNormal",
    "Uniform",
    "XavierNormal",
    "XavierUniform",
]


class Initializer:
    """Calling one on a parameter overwrites that parameter."""

    def __call__(self, param: Tensor, block: None = None) -> None:
        param.set_value(self._values(param.shape, param.dtype))

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        raise NotImplementedError


@dataclass
class Constant(Initializer):
    """Gives every element the same value."""

    value: float = 0.0

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return creation.full(shape, self.value, dtype)


@dataclass
class Assign(Initializer):
    """Copies the given values: an array, a list or a tensor with the right number of elements."""

    value: Any
    name: str | None = None

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        given = self.value.numpy() if isinstance(self.value, Tensor) else self.value
        values = creation.numbers_of("Assign", given)
        if values.size != math.prod(shape):
            raise InvalidArgument(f"Assign: {values.size} values do not fit the shape {shape}.")
        wide = values.astype(_widened(dtype).numpy).reshape(shape)
        return creation.as_type(creation.constant(wide), dtype)


@dataclass
class Uniform(Initializer):
    """Draws random values from a uniform distribution between ``low`` and ``high``."""

    low: float = -1.0
    high: float = 1.0
    name: str | None = None

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return random.uniform(shape, dtype, self.low, self.high)


@dataclass
class Normal(Initializer):
    """Draws random values from a normal distribution with this mean and standard deviation."""

    mean: float = 0.0
    std: float = 1.0
    name: str | None = None

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return random.gaussian(shape, self.mean, self.std, dtype)


@dataclass
class TruncatedNormal(Initializer):
    """Normal values, but only those from ``a`` to ``b``."""

    mean: float = 0.0
    std: float = 1.0
    a: float = -2.0
    b: float = 2.0
    name: str | None = None

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        attrs: dict[str, Any] = {"mean": self.mean, "std": self.std, "a": self.a, "b": self.b}
        wide = create("truncated_gaussian_random", shape=shape, dtype=_widened(dtype), **attrs)
        return creation.as_type(wide, dtype)


@dataclass
class _Xavier(Initializer):
    fan_in: float | None = None
    fan_out: float | None = None
    gain: float = 1.0
    name: str | None = None

    def _std(self, shape: list[int]) -> float:
        fan_in, fan_out = _fans(shape)
        return self.gain * math.sqrt(2 / ((self.fan_in or fan_in) + (self.fan_out or fan_out)))


@dataclass
class _Kaiming(Initializer):
    fan_in: float | None = None
    negative_slope: float = 0.0
    nonlinearity: str = "relu"
    mode: str = "fan_in"

    def _std(self, shape: list[int]) -> float:
        gains = dict.fromkeys(["linear", "sigmoid", "conv1d", "conv2d", "conv3d"], 1.0)
        gains |= {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4}
        gains["leaky_relu"] = math.sqrt(2 / (1 + self.negative_slope**2))
        gain = gains[checks.one_of("Kaiming", "nonlinearity", self.nonlinearity, list(gains))]
        mode = checks.one_of("Kaiming", "mode", self.mode, ["fan_in", "fan_out"])
        fan_in, fan_out = _fans(shape)
        return gain / math.sqrt(self.fan_in or (fan_in if mode == "fan_in" else fan_out))


class XavierUniform(_Xavier):
    """Draws uniform values with mean 0 and the variance ``gain**2 * 2 / (fan_in + fan_out)``."""

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return _uniform_with_std(shape, dtype, self._std(shape))


class XavierNormal(_Xavier):
    """Draws normal values with mean 0 and the variance ``gain**2 * 2 / (fan_in + fan_out)``."""

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return _normal_with_std(shape, dtype, self._std(shape))


class KaimingUniform(_Kaiming):
    """Draws uniform values with mean 0 and, by default, the variance ``2 / fan_in``."""

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return _uniform_with_std(shape, dtype, self._std(shape))


class KaimingNormal(_Kaiming):
    """Draws normal values with mean 0 and, by default, the variance ``2 / fan_in``."""

    def _values(self, shape: list[int], dtype: DType) -> Tensor:
        return _normal_with_std(shape, dtype, self._std(shape))


def _uniform_with_std(shape: list[int], dtype: DType, std: float) -> Tensor:
    return random.uniform(shape, dtype, -math.sqrt(3) * std, math.sqrt(3) * std)


def _normal_with_std(shape: list[int], dtype: DType, std: float) -> Tensor:
    return creation.as_type(random.gaussian(shape, 0.0, std, _widened(dtype)), dtype)


def _widened(dtype: DType) -> DType:
    return float32 if dtype in HALVES else dtype


def _fans(shape: list[int]) -> tuple[int, int]:
    """The fan-in and the fan-out of a weight. Filters are [out, in, height, width]."""
    if len(shape) > 2:
        shape = [shape[1] * math.prod(shape[2:]), shape[0] * math.prod(shape[2:])]
    sizes = [max(size, 1) for size in shape] or [1]
    return sizes[0], sizes[-1]


def create_parameter(
    shape: Any,
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Any = None,
) -> Any:
    """A new parameter, or None if ``attr`` is False. ``attr`` may also be a name or initializer."""
    if attr is False:
        return None
    attr = _as_param_attr(attr)
    shape, dtype = list(checks.new_shape("create_parameter", shape)), dtype_or_default(dtype)
    initializer = attr.initializer or default_initializer
    initializer = initializer or (Constant() if is_bias else XavierUniform())
    name = name or unique_name(f"{unique_name('create_parameter')}.{'b' if is_bias else 'w'}")
    if type(initializer).__call__ is Initializer.__call__:
        return Parameter(initializer._values(shape, dtype), name, attr)
    parameter = Parameter(creation.zeros(shape, dtype), name, attr)
    initializer(parameter)  # the user's own
    return parameter


def _as_param_attr(attr: Any) -> ParamAttr:
    if isinstance(attr, ParamAttr):
        return attr
    if attr is None or attr is True:
        return ParamAttr()
    if isinstance(attr, str):
        return ParamAttr(name=attr)
    if callable(attr):
        return ParamAttr(initializer=attr)
    raise InvalidType(f"A parameter's attr must be a ParamAttr, not {attr!r}.")


__getattr__ = _missing_names(globals())
