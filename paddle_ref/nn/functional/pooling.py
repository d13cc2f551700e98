"""Pooling."""

import math
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.eager.apply import apply_to_image
from paddle_ref.eager.tensor import Tensor, shape_of
from paddle_ref.kernels.pooling import Pool
from paddle_ref.nn.functional.windows import image_of, is_same, margins_of, pair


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
    layout, pool = _pool("max", x, kernel_size, stride, padding, ceil_mode, data_format)
    if not return_mask:
        return apply_to_image("pool2d", layout, x, pool=pool)
    if layout != Layout.NCHW:
        raise InvalidArgument("max_pool2d: return_mask needs the data_format NCHW.")
    return tuple(apply_to_image("max_pool2d_with_index", layout, x, pool=pool))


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
    layout, pool = _pool("avg", x, kernel_size, stride, padding, ceil_mode, data_format)
    out = apply_to_image("pool2d", layout, x, pool=pool._replace(exclusive=bool(exclusive)))
    if divisor_override is None:
        return out
    if not divisor_override > 0:
        raise InvalidArgument(f"avg_pool2d: divisor_override is {divisor_override}, not positive.")
    return out * (math.prod(pool.window) / divisor_override)


def adaptive_avg_pool2d(
    x: Tensor, output_size: Any, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """In ``output_size``, None keeps that axis as it is."""
    op = "adaptive_avg_pool2d"
    layout, _, image = image_of(op, shape_of(op, x), data_format)
    if isinstance(output_size, list | tuple) and len(output_size) == 2:
        output_size = [
            old if new is None else new for old, new in zip(image, output_size, strict=True)
        ]
    pool = Pool("adaptive", pair(op, "output_size", output_size))
    return apply_to_image("pool2d", layout, x, pool=pool)


def _pool(
    kind: str, x: Tensor, window: Any, stride: Any, padding: Any, ceil_mode: bool, data_format: str
) -> tuple[Layout, Pool]:
    op = f"{kind}_pool2d"
    layout, _, image = image_of(op, shape_of(op, x), data_format)
    window = pair(op, "kernel_size", window)
    stride = window if stride is None else pair(op, "stride", stride)
    margins, overhang = margins_of(op, padding, image, window, stride, layout), []
    for size, taps, step, (before, after) in zip(image, window, stride, margins, strict=True):
        spare = before + size + after - taps
        extra = -spare % step if (ceil_mode and not is_same(padding)) or spare < 0 else 0
        if spare + extra < 0:
            raise InvalidArgument(
                f"{op}: a {list(window)} window does not fit a {list(image)} image."
            )
        overhang.append(extra)
    return layout, Pool(kind, window, stride, margins, tuple(overhang))
