"""The files that Paddle would download. We only look where it would have put them."""

from pathlib import Path

from paddle_ref.core.errors import Error


class MissingFile(Error, FileNotFoundError, AssertionError):
    """A data set or weights that are not there. Paddle checks for some with ``assert``."""


def cached_file(folder: str, name: str, otherwise: str) -> Path:
    """The file in Paddle's cache. ``otherwise`` tells a user who lacks it what else to do."""
    path = Path.home() / ".cache" / "paddle" / folder / name
    if not path.is_file():
        raise MissingFile(
            f"There is no {path}, and paddle_ref never downloads. "
            f"Put the file there, or {otherwise}."
        )
    return path
