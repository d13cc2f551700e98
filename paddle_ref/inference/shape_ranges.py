"""A predictor's two uses of a shape-range file: collecting one, and holding inputs against one."""

import tempfile
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.inference.formats.files import BadFile
from paddle_ref.inference.formats.messages import new_message
from paddle_ref.inference.formats.shape_ranges import KIND, ShapeRange, read_shape_ranges
from paddle_ref.inference.graph import Graph
from paddle_ref.storing.files import replacing

Shape = tuple[int, ...]


class Collector:
    """Rewrites its file whenever a run changes a range, so that no exit can lose it."""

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
    """Read the file, and see that it was collected for this model."""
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
