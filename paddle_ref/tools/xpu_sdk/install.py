"""Installs the SDK: from the archives' URLs to a folder that CMake can use."""

from pathlib import Path

from paddle_ref.tools.xpu_sdk import cmake
from paddle_ref.tools.xpu_sdk.destination import replacing_sdk
from paddle_ref.tools.xpu_sdk.fetch import download, find
from paddle_ref.tools.xpu_sdk.layout import lay_out, select
from paddle_ref.tools.xpu_sdk.release import Release
from paddle_ref.tools.xpu_sdk.unpack import unpack


def install(release: Release, destination: Path, local: Path | None, bkcl: bool) -> None:
    """Nothing in ``destination`` changes until the new SDK is complete."""
    archives = [release.xre, release.xdnn, *([release.xccl] if bkcl else [])]
    with replacing_sdk(destination) as (sdk, scratch):
        files: dict[Path, Path] = {}
        for archive in archives:
            found = find(archive, local) if local else None
            source = str(found or archive.url)
            print(f"{archive.part.upper():<5}{source}", flush=True)
            unpack(found or download(archive, scratch), scratch / archive.part, source)
            files |= select(archive, scratch / archive.part)
        lay_out(files, sdk)
        (sdk / cmake.FILE_NAME).write_text(cmake.cmake_file(release, bkcl), encoding="utf-8")
    print(f"Installed. In CMake, include {destination / cmake.FILE_NAME} and link xpulib.")
