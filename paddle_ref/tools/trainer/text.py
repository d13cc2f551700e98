"""Text files and paths as people save and type them, on Windows too."""

import unicodedata
from collections.abc import Iterator
from io import StringIO
from os.path import expanduser, lexists
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument


def check_file(path: Path, what: str, limit_mib: int) -> None:
    if not path.is_file():
        raise InvalidArgument(f"There is no {what} {path}.")
    if path.stat().st_size > limit_mib << 20:
        raise InvalidArgument(f"{path} is too large: a {what} may have {limit_mib:,} MiB.")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Files that were joined have a BOM in the middle."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line := line.strip().strip("\ufeff\x1a"):
            yield number, line


def spellings(path: str) -> list[str]:
    """The ways to read a path: as it was typed, and converted from Windows or macOS to Linux."""
    slashed = path.replace("\\", "/")
    return [path, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]


def as_path(text: str) -> Path:
    candidates = spellings(expanduser(text))  # noqa: PTH111 (pathlib's raises for "~draft")
    return Path(next(filter(lexists, candidates), candidates[1]))
