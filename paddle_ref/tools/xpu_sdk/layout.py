"""Merging the unpacked archives into one ``include/`` and one ``lib/``."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.xpu_sdk.release import Archive
from paddle_ref.tools.xpu_sdk.unpack import MAX_ENTRIES


class Contents(NamedTuple):
    headers: str  # the folder whose files go to include/xpu/
    libraries: str  # a pattern for the files of so/ that go to lib/
    linked: str  # the one that xpulib links


CONTENTS = {
    "xre": Contents("include/xpu", "libxpurt*", "libxpurt.so"),
    "xdnn": Contents("include/xpu", "libxpuapi.so*", "libxpuapi.so"),
    "xccl": Contents("include", "*", "libbkcl.so"),
}


def select(archive: Archive, unpacked: Path) -> dict[Path, Path]:
    """For each path in the SDK that this archive fills, the file that goes there."""
    top, contents = unpacked / archive.name, CONTENTS[archive.part]
    if not top.is_dir():
        present = ", ".join(sorted(repr(path.name) for path in unpacked.iterdir())[:5]) or "nothing"
        raise InvalidArgument(f"{archive.file_name} holds {present}, but no folder {archive.name}.")
    headers = dict(_files(archive, top / contents.headers, "*", Path("include/xpu")))
    libraries = dict(_files(archive, top / "so", contents.libraries, Path("lib")))
    if not headers:
        raise InvalidArgument(f"{archive.file_name} has no headers in {contents.headers}/.")
    if Path("lib", contents.linked) not in libraries:
        raise InvalidArgument(f"{archive.file_name} has no so/{contents.linked}.")
    return headers | libraries


def _files(archive: Archive, folder: Path, pattern: str, to: Path) -> Iterator[tuple[Path, Path]]:
    paths = sorted(folder.glob(pattern))
    for path in paths:  # which grows, as folders are met
        if len(paths) > MAX_ENTRIES:  # links to folders can multiply the entries without end
            raise InvalidArgument(f"{archive.file_name} links to over {MAX_ENTRIES:,} entries.")
        if not path.exists():
            raise InvalidArgument(f"In {archive.file_name}, the link {path.name!r} leads nowhere.")
        if path.is_dir():
            paths += sorted(path.iterdir())
        else:
            yield to / path.relative_to(folder), path


def lay_out(files: dict[Path, Path], sdk: Path) -> None:
    """Move each file in once. Its other names, such as ``libxpurt.so``, become links to it."""
    real_files_first = sorted(files, key=lambda name: files[name].is_symlink())
    originals = {name: files[name].resolve() for name in real_files_first}
    moved: dict[Path, Path] = {}
    for name, original in originals.items():
        path = sdk / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if original in moved:
            path.symlink_to(os.path.relpath(moved[original], path.parent))
        else:
            moved[original] = original.rename(path)
