"""The ``paddle-ref xpu-sdk`` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from paddle_ref.tools.xpu_sdk import release

xpu_sdk = typer.Typer(
    help="Resolve and lay out the Kunlun SDK for a CMake build.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Platform = Annotated[str, Option(help=f"One of {', '.join(release.PLATFORMS)}.")]
BaseUrl = Annotated[
    str | None,
    Option(
        help="Replaces the vendor's server, for Paddle-Lite too. Alone, it is the folder that "
        "holds the archives. With a date, they are in its subfolders DATE and XCCL_DATE."
    ),
]
Date = Annotated[str | None, Option(help=f"The release of XRE and XDNN. Default: {release.DATE}.")]
XcclDate = Annotated[str | None, Option(help=f"The release of XCCL. Default: {release.XCCL_DATE}.")]


@xpu_sdk.command()
def resolve(
    platform: Platform = "ubuntu",
    base_url: BaseUrl = None,
    date: Date = None,
    xccl_date: XcclDate = None,
) -> None:
    """Print the archives' addresses and what Paddle-Lite is given. Nothing is fetched."""
    chosen = release.resolve(platform, base_url, date, xccl_date)
    rows = {archive.part.upper(): archive.url for archive in chosen} | chosen.for_lite
    for name, value in rows.items():
        print(f"{name:<13}{value}")


@xpu_sdk.command()
def install(
    folder: Annotated[Path, Argument(help="A new or empty folder, or an earlier install.")],
    platform: Platform = "ubuntu",
    base_url: BaseUrl = None,
    date: Date = None,
    xccl_date: XcclDate = None,
    local: Annotated[
        Path | None, Option("--from", help="Take the archives from this folder; fetch nothing.")
    ] = None,
    bkcl: Annotated[bool, Option("--bkcl", help="Add XCCL, for jobs on several cards.")] = False,
) -> None:
    """Fetch the archives, and fill FOLDER with include/, lib/ and xpu.cmake."""
    from paddle_ref.tools.xpu_sdk.install import install

    install(release.resolve(platform, base_url, date, xccl_date), folder, local, bkcl)
