"""Writing a file so that a crash or a full disk never damages the one that was there."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from paddle_ref.core.errors import InvalidArgument


@contextmanager
def replacing(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file that takes the place of ``path`` only once it is complete."""
    how: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8"}
    if path.is_dir():
        raise InvalidArgument(f"Cannot write {path}: it is a folder.")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open(**how) as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open(**how)
    except OSError as error:
        raise InvalidArgument(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """Refuse now what ``replacing`` would refuse after a long run. The file stays as it is."""
    if path.is_dir() or path.is_file() or not path.exists():
        with suppress(InterruptedError), replacing(path):
            raise InterruptedError


def remove_parts(folder: Path) -> None:
    """Remove what ``replacing`` left behind when it was killed. Nobody may be writing there now."""
    for path in folder.iterdir():
        if re.fullmatch(r"\..+\.\d+-\d+\.part", path.name):
            path.unlink(missing_ok=True)
