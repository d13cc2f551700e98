"""The ``paddle-ref docs`` commands."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Exit, Option

from paddle_ref.tools.site.finding import Finding
from paddle_ref.tools.site.project import PACKAGE, Project
from paddle_ref.tools.tables import counted

docs = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
Devices = Annotated[list[str] | None, Option(help="Repeat it for several. Default: every device.")]


@docs.callback()
def use_the_checkouts_code() -> None:
    """Build, serve, check and preview the site."""
    project = Project.find()
    if project.package != PACKAGE:  # pages are judged against the code that lies beside them
        command = [sys.executable, "-P", "-m", "paddle_ref", *sys.argv[1:]]
        os.execve(sys.executable, command, project.environment())


@docs.command()
def build(
    out: Annotated[Path, Option(help="Gets the folders en and zh.")] = Path("_build/html"),
    version: Annotated[str | None, Option(help="The version that each page names.")] = None,
) -> None:
    """Build the site in both languages. Warnings are errors."""
    from paddle_ref.tools.site.build import build_site

    _exit_on(build_site(Project.find(), out, version))
    print(f"The site is in {out / 'en'} and {out / 'zh'}.")


@docs.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
) -> None:
    """Serve the site on this machine, and rebuild it after each edit."""
    from paddle_ref.tools.site.serve import serve

    raise Exit(0 if serve(Project.find(), port) else 1)


def _exit_on(findings: Sequence[Finding]) -> None:
    if findings:
        print(*findings, f"{counted(len(findings), 'finding')}.", sep="\n")
        raise Exit(1)
