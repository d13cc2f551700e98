"""Pooling."""

import math
from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor
from paddle_ref.kernels.windows import image_of, margins_of
from paddle_ref.nn.functional.windows import padding_attrs, twice


def max_pool2d(
    x: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Any:
    """The largest value in each window of an image, for each channel. With ``return_mask``, the
    positions of those values are returned too.
    """
    attrs = _window_attrs("max_pool2d", kernel_size, stride, padding, ceil_mode, data_format)
    if not return_mask:
        return apply("pool2d", x, **attrs, pooling_type="max", data_format=data_format)
    if data_format != "NCHW":
        raise InvalidArgument("max_pool2d: return_mask needs the data_format NCHW.")
    if rule := attrs.pop("padding_algorithm", None):  # this op takes margins only
        image = image_of("max_pool2d", checks.shape_of("max_pool2d", x), data_format)[2]
        margins = margins_of("max_pool2d", (), rule, image, attrs["kernel_size"], attrs["strides"])
        attrs |= {"paddings": [*margins[0], *margins[1]], "ceil_mode": ceil_mode and rule != "SAME"}
    if len(sides := list(attrs["paddings"])) == 4 and sides[::2] == sides[1::2]:
        attrs["paddings"] = sides[::2]  # Paddle's op takes one margin for both sides
    return tuple(apply("max_pool2d_with_index", x, **attrs))


def max_unpool2d(
    x: Tensor,
    indices: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    data_format: str = "NCHW",
    output_size: Any = None,
    name: str | None = None,
) -> Tensor:
    """Put each maximum back where ``max_pool2d`` found it. All other pixels are zero."""
    window, steps = twice(kernel_size), twice(kernel_size if stride is None else stride)
    if output_size is None:
        _, _, image = image_of("max_unpool2d", checks.shape_of("max_unpool2d", x), data_format)
        axes = zip(image, window, steps, twice(padding), strict=True)
        output_size = [(size - 1) * step + taps - 2 * margin for size, taps, step, margin in axes]
    attrs = {"ksize": window, "strides": steps, "padding": twice(padding)}
    return apply(
        "unpool", x, indices, output_size=output_size[-2:], data_format=data_format, **attrs
    )


def avg_pool2d(
    x: Tensor,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: float | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The average of each window of an image, for each channel. With ``exclusive``, padding is not
    counted.
    """
    attrs = _window_attrs("avg_pool2d", kernel_size, stride, padding, ceil_mode, data_format)
    out = apply(
        "pool2d", x, **attrs, pooling_type="avg", exclusive=exclusive, data_format=data_format
    )
    if divisor_override is None:
        return out
    if not divisor_override > 0:
        raise InvalidArgument(f"avg_pool2d: divisor_override is {divisor_override}, not positive.")
    return out * math.prod(attrs["kernel_size"]) / divisor_override


def adaptive_avg_pool2d(
    x: Tensor, output_size: Any, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """Averages over windows that are chosen to give an image of the size ``output_size``. In that
    size, ``None`` keeps an axis as it is.
    """
    sizes = _result_sizes("adaptive_avg_pool2d", x, output_size, data_format)
    return apply(
        "pool2d", x, kernel_size=sizes, pooling_type="avg", adaptive=True, data_format=data_format
    )


def adaptive_max_pool2d(
    x: Tensor, output_size: Any, return_mask: bool = False, name: str | None = None
) -> Any:
    """Maxima over windows that are chosen to give an image of the size ``output_size``."""
    sizes = _result_sizes("adaptive_max_pool2d", x, output_size, "NCHW")
    out, mask = apply("max_pool2d_with_index", x, kernel_size=sizes, adaptive=True)
    return (out, mask) if return_mask else out


def _result_sizes(op: str, x: Tensor, output_size: Any, data_format: str) -> Any:
    _, _, image = image_of(op, checks.shape_of(op, x), data_format)
    sizes = twice(output_size)
    if isinstance(sizes, list | tuple) and len(sizes) == 2:
        return [old if new is None else new for old, new in zip(image, sizes, strict=True)]
    return sizes


def _window_attrs(
    op: str, window: Any, stride: Any, padding: Any, ceil_mode: bool, data_format: str
) -> dict[str, Any]:
    attrs = {"kernel_size": twice(window), "strides": twice(window if stride is None else stride)}
    return attrs | padding_attrs(op, padding, data_format) | {"ceil_mode": ceil_mode}
