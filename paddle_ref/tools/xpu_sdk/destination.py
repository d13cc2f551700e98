"""The folder that receives the SDK. It is replaced as a whole, and only if we installed
all of it.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument

RECEIPT = ".paddle-ref-xpu-sdk.json"  # the files that we installed


@contextmanager
def replacing_sdk(destination: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a new folder, which replaces ``destination`` at the end, and a scratch folder."""
    destination = Path(os.path.realpath(destination))
    _check_replaceable(destination)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Beside it, since only a rename within one file system is a single step.
        beside = tempfile.TemporaryDirectory(dir=destination.parent, prefix=".xpu-sdk-")
    except OSError as error:
        raise InvalidArgument(f"Cannot write in {destination.parent}: {error.strerror}.") from None
    with beside:
        new, old, scratch = (Path(beside.name, name) for name in ("new", "old", "scratch"))
        new.mkdir()
        scratch.mkdir()
        yield new, scratch
        (new / RECEIPT).write_text(json.dumps(sorted(_files(new)), indent=1), encoding="utf-8")
        _check_replaceable(destination)  # again, since a download takes a while
        _swap(destination, new, old)


def _swap(destination: Path, new: Path, old: Path) -> None:
    try:
        if destination.exists():
            destination.rename(old)
        new.rename(destination)
    finally:
        if old.exists() and not destination.exists():  # the second rename failed, or Ctrl-C came
            old.rename(destination)


def _check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InvalidArgument(f"Cannot install into {folder}: it is not a folder.")
    if Path.cwd().is_relative_to(folder) or os.path.ismount(folder):
        raise InvalidArgument(
            f"Cannot replace {folder}: it holds the current folder, or is a mount point. "
            f"Name a folder for the SDK alone, such as {folder / 'xpu'}."
        )
    ours = _receipt(folder)
    foreign = (name for name in _files(folder) if name not in ours)
    if name := next(foreign if ours else (path.name for path in folder.iterdir()), None):
        raise InvalidArgument(
            f"{folder} holds {name}, which xpu-sdk did not install and would delete. "
            "Move it away, or name a new or empty folder."
        )


def _receipt(folder: Path) -> set[str]:
    try:
        return {RECEIPT, *json.loads((folder / RECEIPT).read_bytes())}
    except (OSError, ValueError, TypeError):
        return set()


def _files(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        if path.is_symlink() or not path.is_dir():
            yield path.relative_to(folder).as_posix()
