"""The shape-range file, in which Paddle notes the smallest and largest shape of each value."""

from pathlib import Path
from typing import NamedTuple

from paddle_ref.inference.formats.files import AnyPath, BadFile, content_of
from paddle_ref.inference.formats.messages import new_message

KIND = "shape-range file"
MOST_BYTES = 16 * 2**20


class ShapeRange(NamedTuple):
    smallest: tuple[int, ...]
    largest: tuple[int, ...]
    usual: tuple[int, ...]


def read_shape_ranges(path: AnyPath) -> dict[str, ShapeRange]:
    from google.protobuf import text_format

    message, path = new_message("ShapeRanges"), Path(path)
    content = content_of(KIND, path, MOST_BYTES)
    try:
        text_format.Parse(content.decode("utf-8-sig"), message)
    except UnicodeDecodeError:
        raise BadFile(KIND, path, "is not text. Is it another of the model's files?") from None
    except text_format.ParseError as error:
        is_cut = content.count(b"{") > content.count(b"}") and b"shape_range_info" in content
        cause = "is cut short." if is_cut else f"is not a list of shape ranges: {error!s:.200}"
        raise BadFile(KIND, path, cause) from None
    ranges = {}
    for entry in message.shape_range_info:
        low, high, usual = map(tuple, (entry.min_shape, entry.max_shape, entry.opt_shape))
        is_ordered = all(0 <= a <= b <= c for a, b, c in zip(low, usual, high, strict=False))
        if not entry.name or not len(low) == len(high) == len(usual) or not is_ordered:
            raise BadFile(
                KIND,
                path,
                f"gives {entry.name!r} no valid range: min_shape is {list(low)}, "
                f"opt_shape {list(usual)} and max_shape {list(high)}.",
            )
        ranges[entry.name] = ShapeRange(low, high, usual)
    if not ranges:
        raise BadFile(KIND, path, "holds no shape range.")
    return ranges
