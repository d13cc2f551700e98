"""The shape-range file, in which Paddle notes the smallest and largest shape of each value."""

import tempfile
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.inference.formats.files import AnyPath, BadFile, content_of
from paddle_ref.inference.formats.messages import new_message
from paddle_ref.inference.graph import Graph
from paddle_ref.storing.files import replacing

Shape = tuple[int, ...]
KIND = "shape-range file"
MOST_BYTES = 16 * 2**20


class ShapeRange(NamedTuple):
    smallest: Shape
    largest: Shape
    usual: Shape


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


class Collector:
    """Collects the ranges. It rewrites its file after each change, so a crash loses nothing."""

    def __init__(self, path: str) -> None:
        self._path, self._lock = Path(path).absolute(), threading.Lock()
        self._counts: dict[str, Counter[Shape]] = {}
        self._written: dict[str, ShapeRange] = {}
        try:
            if self._path.is_dir():
                raise BadFile(KIND, path, "is a folder.")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._path.parent).close()
        except OSError as error:
            raise BadFile(KIND, path, f"cannot be written: {error.strerror}.") from None

    def add(self, shapes: Mapping[str, Shape]) -> None:
        with self._lock:
            for name, shape in shapes.items():
                self._counts.setdefault(name, Counter())[shape] += 1
            ranges = {name: _range_of(counts) for name, counts in self._counts.items()}
            if ranges != self._written:
                _write(self._path, ranges)
                self._written = ranges


def _range_of(counts: Counter[Shape]) -> ShapeRange:
    axes = list(zip(*counts, strict=False))
    usual = counts.most_common(1)[0][0]
    return ShapeRange(tuple(map(min, axes)), tuple(map(max, axes)), usual[: len(axes)])


def _write(path: Path, ranges: Mapping[str, ShapeRange]) -> None:
    message = new_message("ShapeRanges")
    for name, (low, high, usual) in ranges.items():
        message.shape_range_info.add(name=name, min_shape=low, max_shape=high, opt_shape=usual)
    with replacing(path) as file:
        file.write(str(message))


def ranges_of_inputs(path: str, graph: Graph) -> dict[str, ShapeRange]:
    """Read the file, and check that it was collected for this model."""
    ranges = read_shape_ranges(path)
    for name in graph.inputs:
        shape = graph.types[name].shape
        if name not in ranges:
            raise BadFile(
                KIND, path, f"has no range for the input {name!r}. Is it another model's?"
            )
        if shape is not None and len(shape) != len(ranges[name].largest):
            found = list(ranges[name].largest)
            raise BadFile(KIND, path, f"gives {name!r} the shape {found}, not {list(shape)}.")
    return {name: ranges[name] for name in graph.inputs}


def require_in_range(name: str, shape: Shape, allowed: ShapeRange) -> None:
    bounds = zip(allowed.smallest, shape, allowed.largest, strict=False)
    if not all(low <= size <= high for low, size, high in bounds):
        raise InvalidArgument(
            f"The input {name!r} has shape {list(shape)}, but the shape-range file allows only "
            f"{list(allowed.smallest)} to {list(allowed.largest)}."
        )
