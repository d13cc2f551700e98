"""Convolution. Its one kernel is NCHW; an NHWC image reaches it through the layout transform."""

from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.checks import Shape
from paddle_ref.eager.tensor import Tensor


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    op = "conv2d"
    layout = Layout(checks.one_of(op, "data_format", data_format, ["NCHW", "NHWC"]))
    sizes = dict(zip(layout, checks.require_rank(op, "x", x, list(layout)), strict=True))
    filters, depth, *window = checks.require_rank(op, "weight", weight, ["out", "in", "H", "W"])
    checks.same_dtype(op, [x, weight])
    stride, dilation = pair(op, "stride", stride), pair(op, "dilation", dilation)
    groups = checks.positive(op, "groups", groups)
    if sizes["C"] != depth * groups or filters % groups:
        raise InvalidArgument(
            f"{op}: x has {sizes['C']} channels in {data_format}, which does not suit "
            f"a weight of shape {weight.shape} in {groups} groups."
        )
    image = (sizes["H"], sizes["W"])
    if isinstance(padding, str) and padding.upper() == "SAME":
        dilation = (1, 1)  # Paddle drops it
    padding = _margins(padding, image, window, stride, layout)
    for size, margins, taps, gap in zip(image, padding, window, dilation, strict=True):
        if taps < 1 or size + sum(margins) < (taps - 1) * gap + 1:
            raise InvalidArgument(f"{op}: a {window} filter does not fit a {list(image)} image.")

    # Only here are the axes named. The tensors that users hold never carry a layout.
    tagged = Tensor(x._dense.read_as(layout), x._vertex)
    out = apply(
        op, tagged, weight, stride=stride, padding=padding, dilation=dilation, groups=groups
    )
    out._dense = out._dense.read_as(Layout.ANY)
    if bias is None:
        return out
    checks.require_shape(op, "bias", bias, (filters,))
    return out + (bias.reshape([-1, 1, 1]) if layout == Layout.NCHW else bias)


def pair(op: str, name: str, value: Any) -> Shape:
    """One positive number for the height and one for the width."""
    numbers = checks.integers(op, name, value)
    if len(numbers) not in (1, 2) or min(numbers) < 1:
        raise InvalidArgument(f"{op}: {name} must be one or two positive integers, not {value}.")
    return numbers[0], numbers[-1]


def _margins(
    padding: Any, image: Shape, window: list[int], stride: Shape, layout: Layout
) -> tuple[Shape, ...]:
    """((top, bottom), (left, right)), from any of the ways in which Paddle lets one write it."""
    if isinstance(padding, str):
        if checks.one_of("conv2d", "padding", padding.upper(), ["SAME", "VALID"]) == "VALID":
            return (0, 0), (0, 0)
        axes = zip(image, window, stride, strict=True)
        totals = [max((size - 1) // step * step + taps - size, 0) for size, taps, step in axes]
        return tuple((total // 2, total - total // 2) for total in totals)
    flat = padding
    if isinstance(padding, list | tuple) and padding and isinstance(padding[0], list | tuple):
        by_axis = dict(zip(layout, padding, strict=False))
        is_valid = len(padding) == 4 and not any([*by_axis["N"], *by_axis["C"]])
        flat = [*by_axis["H"], *by_axis["W"]] if is_valid else []
    numbers = checks.integers("conv2d", "padding", flat)
    if len(numbers) not in (1, 2, 4) or min(numbers) < 0:
        raise InvalidArgument(f"conv2d: padding {padding} is not 1, 2 or 4 margins of an image.")
    if len(numbers) == 4:
        return numbers[:2], numbers[2:]
    return (numbers[0],) * 2, (numbers[-1],) * 2
