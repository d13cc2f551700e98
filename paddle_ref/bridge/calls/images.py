"""Convolution, pooling, resizing and padding."""

import functools
from collections.abc import Callable
from typing import Any

from paddle_ref.bridge.calls import Calls
from paddle_ref.bridge.program import Step, gradients, ops, paddle, zeros
from paddle_ref.dispatch.backend import Refused
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.interpolation import Resize
from paddle_ref.kernels.pooling import Pool

_MODES = ("nearest", "linear", "bilinear", "trilinear", "bicubic")
BY_AUTOGRAD = [
    *("conv2d", "depthwise_conv2d", "pool2d", "max_pool2d_with_index"),
    *(f"{mode}_interp" for mode in _MODES),
]


def _flat(pairs: Any) -> list[int]:
    return [number for pair in pairs for number in pair]


def _conv2d(
    x: Step, weight: Step, *, stride: Any, padding: Any, dilation: Any, groups: int
) -> Step:
    return ops.conv2d(
        x, weight, list(stride), _flat(padding), "EXPLICIT", list(dilation), groups, "NCHW"
    )


def _depthwise_conv2d(
    x: Step, weight: Step, *, stride: Any, padding: Any, dilation: Any, groups: int
) -> Step:
    return ops.depthwise_conv2d(
        x, weight, list(stride), _flat(padding), "EXPLICIT", groups, list(dilation), "NCHW"
    )


def _conv2d_transpose(
    x: Step, weight: Step, *, size: Any, window: Window, kernel: Any = ops.conv2d_transpose
) -> Step:
    stride, padding, dilation, groups = window
    rest = list(size), "EXPLICIT", groups, list(dilation), "NCHW"
    return kernel(x, weight, list(stride), _flat(padding), [], *rest)


def _ceil_mode(x: Step, pool: Pool) -> bool:
    """A window that is larger than the image overhangs in either mode."""
    axes = zip(x.shape[2:], pool.window, pool.stride, pool.padding, strict=True)
    rounded_up = tuple((taps - size - sum(margins)) % step for size, taps, step, margins in axes)
    return any(pool.overhang) and pool.overhang == rounded_up


def _pool2d(x: Step, *, pool: Pool) -> Step:
    geometry = list(pool.window), list(pool.stride), _flat(pool.padding), _ceil_mode(x, pool)
    kind, adaptive = "max" if pool.kind == "max" else "avg", pool.kind == "adaptive"
    return ops.pool2d(x, *geometry, pool.exclusive, "NCHW", kind, False, adaptive, "EXPLICIT")


def _max_pool2d_with_index(x: Step, *, pool: Pool) -> tuple[Step, Step]:
    if any(before != after for before, after in pool.padding):
        raise Refused("real Paddle's kernel pads both sides alike")
    geometry = list(pool.window), list(pool.stride), [before for before, _ in pool.padding]
    results = ops.max_pool2d_with_index(x, *geometry, False, False, _ceil_mode(x, pool))
    return results[0], results[1]


def _data_format(ndim: int, channels_first: bool) -> str:
    spatial = "DHW"[2 - ndim :]
    return f"NC{spatial}" if channels_first else f"N{spatial}C"


def _interpolate(mode: str) -> Callable[..., Step]:
    """Our attributes are what is left of Paddle's arguments; these are found again."""

    def call(x: Step, *, resizes: tuple[Resize, ...]) -> Step:
        first, sizes = resizes[0], [resize.size for resize in resizes]
        if first.method == "area" and first.axis != 2:
            raise Refused("real Paddle takes the mean of areas only with the channels first")
        if first.method == "nearest" and x.ndim == 3:
            raise Refused("real Paddle has no nearest neighbour along one axis")
        axes = [(x.shape[resize.axis], resize.size, resize.step) for resize in resizes]
        options: dict[str, Any] = {"size": sizes}
        may_align = first.method in ("linear", "cubic") and not first.half_pixel
        are_aligned = all(step in (0, (old - 1) / max(new - 1, 1)) for old, new, step in axes)
        if (may_align or first.antialias) and are_aligned:
            options["align_corners"] = True
        elif first.method != "area" and any(step not in (0, old / new) for old, new, step in axes):
            options = {"scale_factor": [1 / step if step else 1.5 / old for old, _, step in axes]}
        if first.antialias:
            options["antialias"] = True
        return paddle.nn.functional.interpolate(
            x,
            **options,
            mode="area" if first.method == "area" else mode,
            align_mode=int(may_align),
            data_format=_data_format(x.ndim, channels_first=first.axis == 2),
        )

    return call


def _pad(x: Step, *, margins: Any, mode: str, value: float = 0.0) -> Step:
    return ops.pad(x, _flat(margins), value)


def _pad3d(x: Step, *, margins: Any, mode: str, value: float = 0.0) -> Step:
    """The kernel takes five axes, and its margins begin with the last."""
    channels_first = not any(margins[1])
    spatial, missing = margins[2:] if channels_first else margins[1:-1], 5 - x.ndim
    added = [(2 if channels_first else 1) + axis for axis in range(missing)]
    volume = ops.unsqueeze(x, added) if added else x
    paddings = _flat(reversed(spatial)) + [0, 0] * missing
    out = ops.pad3d(volume, paddings, mode, float(value), _data_format(5, channels_first))
    return ops.squeeze(out, added) if added else out


def _pad_grad(forward: Callable[..., Step]) -> Callable[..., Any]:
    return lambda out_grad, *, x_shape, **attrs: gradients(
        lambda x: forward(x, **attrs), [zeros(x_shape, out_grad.dtype)], [out_grad]
    )


CALLS: Calls = {
    "conv2d": _conv2d,
    "depthwise_conv2d": _depthwise_conv2d,
    "conv2d_transpose": _conv2d_transpose,
    "depthwise_conv2d_transpose": functools.partial(
        _conv2d_transpose, kernel=ops.depthwise_conv2d_transpose
    ),
    "conv2d_transpose_grad": lambda x, weight, out_grad, *, window: gradients(
        lambda *inputs: _conv2d_transpose(*inputs, size=out_grad.shape[2:], window=window),
        [x, weight],
        [out_grad],
    ),
    "pool2d": _pool2d,
    "max_pool2d_with_index": _max_pool2d_with_index,
    **{f"{mode}_interp": _interpolate(mode) for mode in _MODES},
    "pad": _pad,
    "pad_grad": _pad_grad(_pad),
    "pad3d": _pad3d,
    "pad3d_grad": _pad_grad(_pad3d),
}
