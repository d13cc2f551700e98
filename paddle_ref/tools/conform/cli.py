"""The command's options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Exit, Option

conform = typer.Typer(rich_markup_mode=None)


@conform.command("conform")
def check_kernels(
    device: Annotated[str | None, Option(help="Such as xpu or paddle:mlu:0.")] = None,
    filters: Annotated[
        list[str] | None, Option("--filter", help="Only these kernels, such as 'conv2d*,adam'.")
    ] = None,
    dtypes: Annotated[list[str] | None, Option("--dtype", help="Only these dtypes.")] = None,
    json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    junit: Annotated[Path | None, Option(help="Save the report as JUnit XML.")] = None,
    timeout: Annotated[
        int, Option(min=1, max=86400, help="Seconds after which a call counts as hung.")
    ] = 60,
) -> None:
    """Check every kernel of a device against the specification."""
    from paddle_ref.tools.conform import command

    raise Exit(command.conform(device, filters or [], dtypes or [], json, junit, timeout))
