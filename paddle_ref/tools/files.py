"""Reading and writing files so that nothing is misread or lost."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from paddle_ref.core.errors import InvalidArgument


def read_text(path: Path) -> str:
    """UTF-8 as editors really save it: with or without a BOM, and with any line ending."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidArgument(f"{path} is not UTF-8 (byte {error.start}). Save it so.") from None


def normalized(path: Path) -> bytes:
    """A file's content. Text has no BOM, and has Unix line endings."""
    is_text = path.suffix in (".md", ".po", ".py", ".rst", ".svg", ".txt")
    return read_text(path).encode() if is_text else path.read_bytes()


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Open a file that takes the place of ``path`` only once it is complete."""
    if path.is_dir():
        raise InvalidArgument(f"Cannot write {path}: it is a folder.")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("w", encoding="utf-8") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("w", encoding="utf-8", newline="\n")
    except OSError as error:
        raise InvalidArgument(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_folder(target: Path, source: Path) -> None:
    """Make ``target`` a copy of ``source``. The old contents stay until the copy is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as beside:
        copy = shutil.copytree(source, Path(beside, "new"))
        if target.exists():
            target.rename(Path(beside, "old"))
        copy.rename(target)
