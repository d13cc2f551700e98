"""The command's options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

audit = typer.Typer(rich_markup_mode=None)

Devices = Annotated[
    list[str] | None,
    Option(help="A card, such as mlu, xpu or xpu@KUNLUN3. Repeat it to compare. Default: all."),
]
Shapes = Annotated[
    list[str] | None, Option(help="An input's shape, such as x=1,3,640,640, to size the copies.")
]


@audit.command("audit")
def audit_model(
    models: Annotated[list[Path], Argument(help="Exported models: each a file, prefix or folder.")],
    device: Devices = None,
    shape: Shapes = None,
    json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
    html: Annotated[Path | None, Option(help="Save a web page, with the graph.")] = None,
) -> None:
    """List what in a model would fall back or be rounded on a card, without running it."""
    from paddle_ref.tools.audit import command

    raise Exit(command.audit(models, device or [], shape or [], json, html))
