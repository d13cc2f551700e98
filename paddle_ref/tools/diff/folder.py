"""The folder of the reports. A run replaces what an earlier run wrote there, and nothing else."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.storing.files import replacing

LEDGER = ".written_by_diff"  # a line for each file: its name and the digest of its content


class Folder:
    def __init__(self, shown: Path) -> None:
        """Check that the path can be written. The folder is created only when it is needed."""
        self._shown, self._path = shown, shown.resolve()  # the script may change its directory
        self._claimed: set[str] = set()
        existing = next(path for path in (self._path, *self._path.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            why = "is read-only" if existing.is_dir() else "is not a folder"
            raise InvalidArgument(f"Cannot write the reports: {existing} {why}. Give --out DIR.")

    def exists(self) -> bool:
        return self._path.exists()

    def shown(self, path: Path) -> str:
        return str(self._shown / path.name)

    @contextmanager
    def claiming(self, stem: str, *suffixes: str) -> Iterator[list[Path]]:
        """Choose the paths to write. If the user has created or edited one of these files, all the
        names get a number, so that nothing of theirs is overwritten.
        """
        ours = self._ledger()
        for name in itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2))):
            paths = [self._path / f"{name}{suffix}" for suffix in suffixes]
            if (replaced := _entries(paths)) <= ours:
                break
        yield paths
        self._claimed.update(path.name for path in paths)
        self._write_ledger((ours - replaced) | _entries(paths))

    def remove_unclaimed(self) -> None:
        """Remove what an earlier report left here, unless the user has edited it."""
        ours = self._ledger()
        names = {entry.rpartition(" ")[0] for entry in ours} - self._claimed
        paths = [path for path in self._path.iterdir() if path.name in names]
        edited = {path.stem for path in paths if not _entries([path]) <= ours}
        for path in paths:
            if path.stem not in edited:  # an edited script still needs its data
                ours -= _entries([path])
                path.unlink()
        self._write_ledger(ours)
        self._claimed.clear()

    def _ledger(self) -> set[str]:
        ledger = self._path / LEDGER
        return set(ledger.read_text("utf-8", "replace").splitlines()) if ledger.exists() else set()

    def _write_ledger(self, entries: set[str]) -> None:
        with replacing(self._path / LEDGER) as file:
            file.writelines(f"{entry}\n" for entry in sorted(entries))


def _entries(paths: Iterable[Path]) -> set[str]:
    return {f"{path.name} {_digest(path)}" for path in paths if os.path.lexists(path)}


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "is no file of ours"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
