"""Getting an archive, from a server or from a folder."""

import http.client
import string
import urllib.error
import urllib.request
from pathlib import Path
from typing import IO
from urllib.parse import quote, urlsplit

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.xpu_sdk.release import Archive

MAX_ARCHIVE_BYTES = 2 * 2**30
SILENCE_SECONDS = 60

_WHERE_WE_LOOK = (
    " A base URL alone names the folder that holds the archives;"
    " with --date, it names the folder that holds the dates."
)


def download(archive: Archive, folder: Path) -> Path:
    path = folder / archive.file_name
    try:
        with (
            urllib.request.urlopen(_encoded(archive.url), timeout=SILENCE_SECONDS) as response,
            path.open("wb") as file,
        ):
            _copy_whole(response, file, archive.url)
    except InvalidArgument:  # it is also a ValueError, but already has a clear message
        raise
    except urllib.error.HTTPError as error:
        error.close()
        hint = _WHERE_WE_LOOK if error.code == 404 else ""
        raise InvalidArgument(f"Cannot fetch {archive.url}: HTTP {error.code}.{hint}") from None
    except (http.client.IncompleteRead, ConnectionResetError):
        raise InvalidArgument(f"The download of {archive.url} was cut short. Try again.") from None
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise InvalidArgument(f"Cannot fetch {archive.url}: {cause}.") from None
    return path


def find(archive: Archive, folder: Path) -> Path:
    """The archive in ``folder``, or under its date, as in a copy of the vendor's server."""
    if not folder.is_dir():
        raise InvalidArgument(f"--from needs the folder of the archives, and {folder} is none.")
    date = archive.folder_url.rpartition("/")[2]
    for path in (folder / date / archive.file_name, folder / archive.file_name):
        if path.is_file():
            _check_size(path.stat().st_size, str(path))
            return path
    present = ", ".join(sorted(path.name for path in folder.glob("x*.tar*"))[:10])
    hint = f" It has {present}. Is --platform right?" if present else ""
    raise InvalidArgument(f"{folder} has no {archive.file_name}.{hint}")


def _encoded(url: str) -> str:
    """Percent-encode spaces and Chinese as a browser does. Existing escapes are kept."""
    parts = urlsplit(url)
    return parts._replace(path=quote(parts.path, safe=string.punctuation)).geturl()


def _copy_whole(response: http.client.HTTPResponse, file: IO[bytes], url: str) -> None:
    length = response.headers.get("Content-Length", "").strip()
    promised = int(length) if length.isdecimal() else 0
    _check_size(promised, url)
    while chunk := response.read(2**16):
        _check_size(file.tell() + len(chunk), url)
        file.write(chunk)
    if file.tell() < promised:
        raise InvalidArgument(
            f"The download of {url} was cut short, at {file.tell():,} of {promised:,} bytes. "
            "Try again."
        )


def _check_size(size: int, source: str) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise InvalidArgument(f"{source} is larger than the limit of {MAX_ARCHIVE_BYTES:,} bytes.")
