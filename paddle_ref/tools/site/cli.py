"""The ``paddle-ref docs`` commands."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from paddle_ref.core.errors import InvalidArgument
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


@docs.command()
def check(
    context: typer.Context,
    device: Devices = None,
    slow: Annotated[bool, Option("--slow", help="Also run the blocks marked slow.")] = False,
) -> None:
    """Run every page and example, and every other gate."""
    from paddle_ref.tools.site.execute import checked_devices, label

    project, devices = _checkout(), checked_devices(device or [])
    from paddle_ref.tools.site import gates

    findings, results = gates.check(project, context.find_root().command, devices, slow)
    for result in results:
        if result.note and result.state == "skipped" and result.device == "cpu":
            print(f"Skipped {result.path} on cpu: {result.note}.")
    _exit_on(findings)
    runs = sum(result.state == "passed" for result in results)
    print(f"Every gate passed, with {counted(runs, 'run')} on {', '.join(map(label, devices))}.")


@docs.command()
def update() -> None:
    """Bring the Chinese catalogues up to date, and list what is left to translate."""
    project = _checkout()
    from paddle_ref.tools.site import catalogs

    left = catalogs.update(project)
    print(*left, f"{len(left)} left to do.", sep="\n")


@docs.command()
def preview(
    context: typer.Context,
    pr: Annotated[str, Option(metavar="N", help="The pull request's number.")],
    base: Annotated[str | None, Option(help="Its target branch. Default: main.")] = None,
    title: Annotated[str | None, Option(help="Default: the last commit's subject.")] = None,
    description: Annotated[str | None, Option(help="Default: the last commit's body.")] = None,
    out: Annotated[Path | None, Option(help="Default: _build/preview/pr-N.")] = None,
) -> None:
    """Build a pull request's preview, and list the pages that it changes."""
    if not re.fullmatch("[1-9][0-9]{0,8}", pr):
        raise InvalidArgument(f"--pr takes a pull request's number, such as 12, not {pr!r}.")
    project = _checkout()
    from paddle_ref.tools.site.preview.command import Request, build_preview

    out = out or project.root / "_build" / "preview" / f"pr-{pr}"
    changes, findings, is_built = build_preview(
        project, context.find_root().command, Request(int(pr), base, title, description), out
    )
    for change in changes:
        reasons = f" ({', '.join(change.reasons)})" if change.reasons else ""
        print(f"{change.state}: {change.docname}{reasons}")
    if is_built:
        print(f"{counted(len(changes), 'page')} changed. Open {out / 'changes.html'}.")
    _exit_on(findings)


@docs.command()
def publish(
    folder: Annotated[Path, Argument(help="The built site or preview.")] = Path("_build/html"),
) -> None:
    """In a GitHub workflow: publish or remove a site or preview, as the event asks."""
    from paddle_ref.tools.site.github.publish import publish_from_environment

    print(publish_from_environment(folder))


def _checkout() -> Project:
    """The project, once it is sure that the modules which need Sphinx can be imported."""
    from paddle_ref.tools.site.build import require_sphinx

    require_sphinx()
    project = Project.find()
    if not Path.cwd().is_relative_to(project.root):
        raise InvalidArgument("Run this command inside a checkout of paddle_ref.")
    return project


def _exit_on(findings: Sequence[Finding]) -> None:
    if findings:
        print(*findings, f"{counted(len(findings), 'finding')}.", sep="\n")
        raise Exit(1)
