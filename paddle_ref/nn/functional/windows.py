"""Reading the padding of convolution and pooling, which can be written in many ways."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import InvalidArgument


def padding_attrs(op: str, padding: Any, data_format: str) -> dict[str, Any]:
    """Two margins, or (top, bottom, left, right), or the name of a rule."""
    checks.one_of(op, "data_format", data_format, ["NCHW", "NHWC"])
    if isinstance(padding, str):
        rule = checks.one_of(op, "padding", padding.upper(), ["SAME", "VALID"])
        return {"paddings": (0, 0), "padding_algorithm": rule}
    flat = padding
    if isinstance(padding, list | tuple) and padding and isinstance(padding[0], list | tuple):
        by_axis = dict(zip(data_format, padding, strict=False))
        is_valid = len(padding) == 4 and not any([*by_axis["N"], *by_axis["C"]])
        flat = [*by_axis["H"], *by_axis["W"]] if is_valid else []
    numbers = checks.integers(op, "padding", flat)
    if len(numbers) not in (1, 2, 4) or min(numbers) < 0:
        raise InvalidArgument(f"{op}: padding {padding} is not 1, 2 or 4 margins of an image.")
    return {"paddings": numbers * 2 if len(numbers) == 1 else numbers}


def twice(value: Any) -> Any:
    """One number stands for both the height and the width."""
    if isinstance(value, list | tuple):
        return [*value, *value] if len(value) == 1 else value
    return value if getattr(value, "size", 1) > 1 else [value, value]
