"""Unpacking an untrusted archive.

The filters of ``tarfile`` came only in Python 3.11.4, and links could get round them in later
versions. So ``tarfile`` only reads here, and never writes.
"""

import gzip
import os
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from paddle_ref.core.errors import InvalidArgument

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_ENTRIES = 20_000
MAX_DEPTH = 64
_CHUNK = 2**16


class _Refused(Exception):
    """Its text completes a sentence that starts with the archive's name."""


class _BoundedGzip(gzip.GzipFile):
    """Limits the size of each read, because ``tarfile`` reads a header in one piece, however long
    the header claims to be.
    """

    last_read = b""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 4 * _CHUNK:
            raise _Refused("has a header that is too long")
        _check_size(self.tell())
        self.last_read = super().read(size)
        return self.last_read


def unpack(archive: Path, folder: Path, source: str) -> None:
    """Unpack into a new folder. Errors call the archive ``source``, as the user knows it."""
    folder.mkdir()
    try:
        _write_entries(archive, folder.resolve())
    except _Refused as reason:
        raise InvalidArgument(f"{source} {reason}.") from None
    except EOFError:
        raise InvalidArgument(f"{source} is cut short. Fetch it again.") from None
    except (gzip.BadGzipFile, zlib.error, tarfile.TarError, ValueError, RecursionError) as error:
        raise InvalidArgument(f"{source} is damaged, or is no .tar.gz file: {error}.") from None
    except OSError as error:
        raise InvalidArgument(f"Cannot unpack {source}: {error.strerror}.") from None


def _write_entries(archive: Path, root: Path) -> None:
    """Links are made last, so that no file can be written through one."""
    links: dict[Path, str] = {}
    with _BoundedGzip(archive) as stream, tarfile.TarFile(fileobj=stream) as tar:
        for entry in _entries_within_limits(tar):
            path = root / _inner_path(entry.name)
            (path if entry.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if entry.islnk() and entry.linkname == entry.name:
                continue  # how tar stores a file that it was given twice
            if entry.issym() or entry.islnk():
                links[path] = _inner_target(entry)
            elif not entry.isdir():
                _write_file(tar, entry, path)
                links.pop(path, None)  # as with tar, the last entry of a name counts
        _read_to_the_end(stream)
    for path, target in links.items():
        if path.is_dir():
            raise _Refused(f"has {str(path.relative_to(root))!r} both as a link and as a folder")
        path.unlink(missing_ok=True)
        path.symlink_to(target)
    for path in links:  # check again, because one link may lead through another
        _check_where_it_leads(path, root)


def _entries_within_limits(tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    total = 0
    for count, entry in enumerate(tar, 1):
        if count > MAX_ENTRIES:
            raise _Refused(f"has more than the limit of {MAX_ENTRIES:,} entries")
        if entry.size < 0:
            raise tarfile.ReadError("a size is negative")
        total += entry.size
        _check_size(total)
        yield entry


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise _Refused(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _inner_path(name: str) -> str:
    path = PureWindowsPath(name)  # which knows both kinds of slash, and drives
    if path.anchor or ".." in path.parts:
        raise _Refused(f"reaches outside its folder, with the path {name!r}")
    if len(path.parts) > MAX_DEPTH:
        raise _Refused(f"has a path deeper than the limit of {MAX_DEPTH} folders")
    return name


def _inner_target(link: tarfile.TarInfo) -> str:
    """Where a link points, from its own folder. A hard link becomes a symbolic one."""
    folder = posixpath.dirname(link.name)
    from_root = link.linkname if link.islnk() else posixpath.join(folder, link.linkname)
    path = PureWindowsPath(posixpath.normpath(from_root))
    if path.anchor or ".." in path.parts:
        raise _Refused(f"reaches outside its folder, with the link {link.name!r}")
    return posixpath.relpath(f"/{from_root}", f"/{folder}") if link.islnk() else link.linkname


def _write_file(tar: tarfile.TarFile, entry: tarfile.TarInfo, path: Path) -> None:
    content = tar.extractfile(entry) if entry.isfile() else None
    if content is None:
        raise _Refused(f"holds {entry.name!r}, which is no file, folder or link")
    mode = 0o777 if entry.mode & 0o100 else 0o666  # less the umask, and never set-user-id
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        shutil.copyfileobj(content, file, _CHUNK)


def _read_to_the_end(stream: _BoundedGzip) -> None:
    """Read the rest of the file to detect damage. ``tarfile`` treats a broken header as the end,
    and stops before gzip's checksum.
    """
    if stream.last_read != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("its end marker is missing")
    while stream.read(_CHUNK):
        pass


def _check_where_it_leads(link: Path, root: Path) -> None:
    name = str(link.relative_to(root))
    try:
        target = os.path.realpath(link, strict=True)
    except FileNotFoundError:  # a dangling link matters only if it is to be installed
        target = os.path.realpath(link)
    except OSError as error:
        raise _Refused(f"has a link that cannot be followed, {name!r}: {error.strerror}") from None
    if not Path(target).is_relative_to(root):
        raise _Refused(f"reaches outside its folder, with the link {name!r}")
