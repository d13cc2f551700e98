"""Reading the arguments that convolution and pooling share."""

from collections.abc import Sequence
from typing import Any

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.core.layout import Layout
from paddle_ref.eager import checks
from paddle_ref.eager.checks import Shape


def image_of(op: str, shape: Shape, data_format: str) -> tuple[Layout, int, Shape]:
    """The layout, the number of channels, and the height and width."""
    layout = Layout(checks.one_of(op, "data_format", data_format, ["NCHW", "NHWC"]))
    checks.with_rank(op, "x", shape, layout)
    if layout == Layout.NCHW:
        return layout, shape[1], shape[2:]
    return layout, shape[3], shape[1:3]


def pair(op: str, name: str, value: Any, least: int = 1) -> Shape:
    """One number for the height and one for the width."""
    numbers = checks.integers(op, name, value)
    if len(numbers) not in (1, 2) or min(numbers) < least:
        raise InvalidArgument(
            f"{op}: {name} must be one or two integers from {least}, not {value}."
        )
    return numbers[0], numbers[-1]


def is_same(padding: Any) -> bool:
    return isinstance(padding, str) and padding.upper() == "SAME"


def margins_of(
    op: str, padding: Any, image: Shape, window: Sequence[int], stride: Shape, layout: Layout
) -> tuple[Shape, ...]:
    """((top, bottom), (left, right)), from any of the ways in which Paddle lets one write it."""
    if isinstance(padding, str):
        if checks.one_of(op, "padding", padding.upper(), ["SAME", "VALID"]) == "VALID":
            return (0, 0), (0, 0)
        axes = zip(image, window, stride, strict=True)
        totals = [max((size - 1) // step * step + taps - size, 0) for size, taps, step in axes]
        return tuple((total // 2, total - total // 2) for total in totals)
    flat = padding
    if isinstance(padding, list | tuple) and padding and isinstance(padding[0], list | tuple):
        by_axis = dict(zip(layout, padding, strict=False))
        is_valid = len(padding) == 4 and not any([*by_axis["N"], *by_axis["C"]])
        flat = [*by_axis["H"], *by_axis["W"]] if is_valid else []
    numbers = checks.integers(op, "padding", flat)
    if len(numbers) not in (1, 2, 4) or min(numbers) < 0:
        raise InvalidArgument(f"{op}: padding {padding} is not 1, 2 or 4 margins of an image.")
    if len(numbers) == 4:
        return numbers[:2], numbers[2:]
    return (numbers[0],) * 2, (numbers[-1],) * 2
