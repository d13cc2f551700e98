"""Which archives make up the SDK for a platform, and where they are."""

import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from paddle_ref.core.errors import InvalidArgument, unknown

# As in Paddle's cmake/external/xpu.cmake of July 2021.
VENDOR_URL = "https://baidu-kunlun-product.cdn.bcebos.com/KL-SDK/klsdk-dev"
DATE = "20210625"
XCCL_DATE = "20210623"


class Platform(NamedTuple):
    suffix: str
    xccl_suffix: str  # one build of XCCL serves all x86-64 systems


PLATFORMS = {
    "aarch64": Platform("kylin_aarch64", "kylin_aarch64"),
    "sunway": Platform("deepin_sw6_64", "deepin_sw6_64"),
    "bdcentos": Platform("bdcentos_x86_64", "bdcentos_x86_64"),
    "ubuntu": Platform("ubuntu_x86_64", "bdcentos_x86_64"),
    "centos": Platform("centos7_x86_64", "bdcentos_x86_64"),
}


class Archive(NamedTuple):
    part: str  # xre, xdnn or xccl
    suffix: str
    folder_url: str

    @property
    def name(self) -> str:
        """Also the name of the folder inside it."""
        return f"{self.part}-{self.suffix}"

    @property
    def file_name(self) -> str:
        return f"{self.name}.tar.gz"

    @property
    def url(self) -> str:
        return f"{self.folder_url}/{self.file_name}"


class Release(NamedTuple):
    xre: Archive
    xdnn: Archive
    xccl: Archive

    @property
    def for_lite(self) -> dict[str, str]:
        """Paddle-Lite downloads its own XRE and XDNN. These settings make it get the same ones."""
        return {"XPU_SDK_URL": self.xre.folder_url, "XPU_SDK_ENV": self.xre.suffix}


def resolve(
    platform: str, base_url: str | None, date: str | None, xccl_date: str | None
) -> Release:
    """Work out the URLs of the archives. They all come from one base URL, so changing the base
    cannot leave one of them pointing at the default server.
    """
    suffix, xccl_suffix = _platform(platform)
    base = VENDOR_URL if base_url is None else _checked_url(base_url)
    if base_url is not None and date is None and xccl_date is None:
        folder = xccl_folder = base  # like Paddle's XPU_BASE_URL, it needs no date added
    else:
        folder = f"{base}/{_checked_date(date, DATE)}"
        xccl_folder = f"{base}/{_checked_date(xccl_date, XCCL_DATE)}"
    return Release(
        Archive("xre", suffix, folder),
        Archive("xdnn", suffix, folder),
        Archive("xccl", xccl_suffix, xccl_folder),
    )


def _platform(name: str) -> Platform:
    for short_name, platform in PLATFORMS.items():
        if name.strip().lower() in (short_name, platform.suffix):
            return platform
    raise InvalidArgument(unknown("platform", name, PLATFORMS))


def _checked_date(text: str | None, default: str) -> str:
    if text is None:
        return default
    try:
        return datetime.date.fromisoformat(text.strip()).isoformat().replace("-", "")
    except ValueError:
        raise InvalidArgument(f"{text!r} is not a date. Write it like {default}.") from None


def _checked_url(text: str) -> str:
    url = text.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port  # reading the port checks it
    except ValueError:
        raise InvalidArgument("The base URL has a malformed host or port.") from None
    if "@" in parts.netloc:  # not echoed, since it may hold a password
        raise InvalidArgument(
            "The base URL holds a login, which would be written into the CMake file. "
            "Download the archives yourself, and name their folder with --from."
        )
    if parts.scheme not in ("http", "https") or not host:
        raise InvalidArgument(
            f"The base URL {text!r} must start with http:// or https:// and a host. "
            "For a folder on this machine, use --from."
        )
    if "?" in url or "#" in url or not url.isprintable() or url.endswith(".tar.gz"):
        raise InvalidArgument(
            f"The base URL {text!r} must name a folder, since file names are added to it. "
            "It cannot hold an archive's name, '?', '#' or a control character."
        )
    return url
