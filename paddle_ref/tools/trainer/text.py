"""Text files and paths as people save and type them, on Windows too."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from os.path import expanduser, lexists
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument


def read_text(path: Path, what: str, limit_mib: int) -> str:
    """Unicode as Notepad and PowerShell write it, or else the encoding of Chinese Windows."""
    if not path.is_file():
        raise InvalidArgument(f"There is no {what} {path}.")
    if path.stat().st_size > limit_mib << 20:
        raise InvalidArgument(f"{path} is too large: a {what} may have {limit_mib:,} MiB.")
    data = path.read_bytes()
    for encoding in (json.detect_encoding(data), "gb18030"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    raise InvalidArgument(f"{path} is not UTF-8, UTF-16 or GBK text. Save it as UTF-8.")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Files that were joined have a BOM in the middle."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line := line.strip().strip("\ufeff\x1a"):
            yield number, line


def spellings(path: str) -> list[str]:
    """As typed, then as Linux spells a path that comes from Windows or macOS."""
    slashed = path.replace("\\", "/")
    return [path, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]


def as_path(text: str) -> Path:
    candidates = spellings(expanduser(text))  # noqa: PTH111 (pathlib's raises for "~draft")
    return Path(next(filter(lexists, candidates), candidates[1]))
