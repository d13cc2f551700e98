"""Which eager calls are large enough for a ``simd`` kernel.

Loading the compiler takes half a second, and compiling a kernel for the first time a few more. So
small calls stay with NumPy. The rule looks at sizes alone, so a program always gets the same bits.
"""

import importlib
import math
from collections.abc import Callable
from typing import Any

from paddle_ref.dispatch.variants import register_for_large
from paddle_ref.kernels.conv import Window

ELEMENTS, MULTIPLY_ADDS = 2**18, 2**26
MOST_ELEMENTS = 2**30  # of an image, because its offsets are 32-bit integers


def _elements(x: Any, *_: Any, **__: Any) -> float:
    return math.prod(x.shape) / ELEMENTS


def _cheap(x: Any, *_: Any, **__: Any) -> float:
    """NumPy needs only a few passes for these, so there is less to gain."""
    return _elements(x) / 4


def _convolution(x: Any, weight: Any, *_: Any, wanted: Any = None, **window: Any) -> float:
    batch, filters, *image = Window(**window).result_shape(x.shape, weight.shape)
    padded = [
        size + sum(margins) for size, margins in zip(x.shape[2:], window["padding"], strict=True)
    ]
    largest = batch * max(x.shape[1], filters) * math.prod(padded)
    if window["groups"] > 1 or largest > MOST_ELEMENTS or not math.prod(x.shape):
        return 0
    return batch * math.prod(image) * math.prod(weight.shape) / MULTIPLY_ADDS


def _batch_norm(x: Any, *_: Any, axis: int, training: bool, **__: Any) -> float:
    """The vectors run along an image, so the channels must not be the last axis."""
    return _elements(x) if training and math.prod(x.shape[axis + 1 :]) >= 16 else 0


def _gelu(x: Any, *_: Any, approximate: bool = False) -> float:
    return 0 if approximate else _elements(x)


def _dropout(x: Any, *, shape: Any, **_: Any) -> float:
    return _elements(x) if tuple(shape) == x.shape else 0  # or else the mask is broadcast


def _dropout_grad(mask: Any, out_grad: Any, **_: Any) -> float:
    return _dropout(out_grad, shape=mask.shape) if mask.dtype.name == "uint8" else 0


def _adam(param: Any, *state: Any, **_: Any) -> float:
    return _cheap(param) if state[-1] is None else 0  # the last is AMSGrad's


def _loaded_later(module: str, name: str) -> Callable[..., Any]:
    def kernel(*arrays: Any, **attrs: Any) -> Any:
        return getattr(importlib.import_module(f"paddle_ref.packed.simd.{module}"), name)(
            *arrays, **attrs
        )

    return kernel


_KERNELS: dict[str, dict[str, Callable[..., float]]] = {
    "eager_convolution": {"conv2d": _convolution, "conv2d_grad": _convolution},
    "norms": {
        "batch_norm": _batch_norm,
        "batch_norm_grad": _batch_norm,
        "softmax": lambda x, axis: _elements(x) if axis == len(x.shape) - 1 else 0,
        "layer_norm": _elements,
        "layer_norm_grad": _elements,
    },
    "element_wise": {
        "dropout": _dropout,
        "dropout_grad": _dropout_grad,
        "gelu": _gelu,
        "gelu_grad": _gelu,
        "relu_grad": _cheap,
        "momentum": _cheap,
        "adam": _adam,
        "adamw": _adam,
    },
}
for _module, _sizes in _KERNELS.items():
    for _op, _size in _sizes.items():
        register_for_large(_op, _loaded_later(_module, _op), "simd", _size)
