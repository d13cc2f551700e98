"""Whether a file of Python code is a part of the runtime."""

import functools
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


@functools.cache
def is_runtime(filename: str) -> bool:
    """The gallery's examples are installed inside the package, but they are users of it."""
    path = Path(filename).resolve()
    return path.is_relative_to(PACKAGE) and not path.is_relative_to(PACKAGE / "_pages")
