"""Convolution, pooling, resizing and padding."""

from collections.abc import Callable
from typing import Any

from paddle_ref.jit.builder import Builder, Value
from paddle_ref.jit.merging import Varying, each
from paddle_ref.kernels.conv import Window
from paddle_ref.kernels.interpolation import Resize
from paddle_ref.kernels.pooling import Pool


def _padding(margins: Any, same: bool) -> dict[str, Any]:
    (top, bottom), (left, right) = ((0, 0), (0, 0)) if same else margins
    paddings = [top, left] if (top, left) == (bottom, right) else [top, bottom, left, right]
    return {"paddings": paddings, "padding_algorithm": "SAME" if same else "EXPLICIT"}


def _window(window: Window, same: bool, layout: str) -> dict[str, Any]:
    attrs = {"dilations": window.dilation, "groups": window.groups, "data_format": layout}
    return {"strides": window.stride, **_padding(window.padding, same), **attrs}


def convolution(op: str) -> Callable[..., Value]:
    def rule(
        builder: Builder, out: Value, *inputs: Value, same: bool, layout: str, **w: Any
    ) -> Any:
        return builder.add(op, out, *inputs, **_window(Window(**w), same, layout))

    return rule


def conv2d_transpose(
    builder: Builder, out: Value, x: Value, weight: Value, *, size: Any, window: Window, **how: Any
) -> Value:
    def spare(new: int, old: int, taps: int, step: int, gap: int, before: int, after: int) -> int:
        return new - ((old - 1) * step + (taps - 1) * gap + 1 - before - after)

    image = x.shape[2:] if how["layout"] == "NCHW" else x.shape[1:3]
    axes = zip(size, image, weight.shape[2:], window.stride, window.dilation, strict=True)
    extra = [each(spare, *axis, *pad) for axis, pad in zip(axes, window.padding, strict=True)]
    is_fixed = not any(isinstance(number, Varying) for number in extra)
    attrs = {
        "output_padding": extra * (is_fixed and any(extra)),
        "output_size": size * (not is_fixed),
    }
    return builder.add("conv2d_transpose", out, x, weight, **attrs, **_window(window, **how))


def pool2d(
    builder: Builder,
    out: Value,
    x: Value,
    *,
    pool: Pool,
    layout: str,
    same: bool = False,
    ceil_mode: bool = False,
) -> Value:
    return builder.add(
        "pool2d",
        out,
        x,
        kernel_size=pool.window,
        strides=pool.stride,
        **_padding(pool.padding, same),
        ceil_mode=ceil_mode and not same,
        exclusive=pool.exclusive,
        data_format=layout,
        pooling_type="max" if pool.kind == "max" else "avg",
        global_pooling=False,
        adaptive=pool.kind == "adaptive",
    )


def max_pool2d_with_index(builder: Builder, out: Any, x: Value, *, pool: Pool, **how: Any) -> Any:
    paddings = _padding(pool.padding, same=False)["paddings"]
    if len(paddings) > 2:
        builder.refuse("with return_mask, Paddle's pooling needs equal padding on both sides.")
    attrs = {"kernel_size": pool.window, "strides": pool.stride, "paddings": paddings}
    flags = {"global_pooling": False, "adaptive": False, "ceil_mode": how["ceil_mode"]}
    return builder.add("max_pool2d_with_index", out, x, **attrs, **flags)


def interpolation(mode: str) -> Callable[..., Value]:
    def rule(
        builder: Builder, out: Value, x: Value, *, resizes: list[Resize], factors: Any, **align: Any
    ) -> Value:
        spatial, first = "DHW"[-len(resizes) :], resizes[0]
        layout = "NCHW" if first.axis == 2 else "NHWC"  # Paddle says so for any number of axes
        sizes = tuple(resize.size for resize in resizes)
        if first.method == "area" and spatial == "HW":
            return pool2d(builder, out, x, pool=Pool("adaptive", sizes), layout=layout)
        if first.method == "area" or first.antialias or (mode, spatial) == ("nearest", "W"):
            kind = "with antialias" if first.antialias else f"in the mode {first.method}"
            builder.refuse(f"Paddle has no op that resizes {len(x.shape)} axes {kind}.")
        fixed = dict.fromkeys(["out_d", "out_h", "out_w"], -1)
        is_computed = not factors and any(isinstance(size, Varying) for size in sizes)
        if not factors and not is_computed:
            fixed |= {f"out_{a.lower()}": size for a, size in zip(spatial, sizes, strict=True)}
        return builder.add(
            f"{mode}_interp",
            out,
            x,
            size_tensor=sizes if is_computed else None,
            data_format=layout,
            **fixed,
            scale=(factors * len(sizes))[: len(sizes)],
            interp_method=mode,
            **align,
        )

    return rule


def pad(builder: Builder, out: Value, x: Value, *, margins: Any, mode: str, value: Any) -> Value:
    paddings = [number for margin in margins for number in margin]
    return builder.add("pad", out, x, paddings=paddings, pad_value=value)


def pad3d(builder: Builder, out: Value, x: Value, *, margins: Any, mode: str, value: Any) -> Value:
    """Paddle's takes five axes, and the margins of the last spatial axis first."""
    first = 2 if margins[1] == (0, 0) else 1
    count = 5 - len(x.shape)
    new = list(range(first, first + count))
    spatial = [(0, 0)] * count + list(margins[first : first + len(x.shape) - 2])

    def widened(image: Value) -> Value:
        return image.shaped(*image.shape[:first], *[1] * count, *image.shape[first:])

    x = builder.add("unsqueeze", widened(x), x, axis=new) if new else x
    paddings = [number for margin in reversed(spatial) for number in margin]
    attrs = {"mode": mode, "pad_value": value, "data_format": "NCDHW" if first == 2 else "NDHWC"}
    x = builder.add("pad3d", widened(out), x, paddings=paddings, **attrs)
    return builder.add("squeeze", out, x, axis=new) if new else x


_MODES = ("nearest", "linear", "bilinear", "trilinear", "bicubic")
RULES: dict[str, Callable[..., Any]] = {
    **{op: convolution(op) for op in ("conv2d", "depthwise_conv2d")},
    **{f"{mode}_interp": interpolation(mode) for mode in _MODES},
    **{f.__name__: f for f in (conv2d_transpose, pool2d, max_pool2d_with_index, pad, pad3d)},
}
