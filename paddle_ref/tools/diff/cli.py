"""The command's options."""

import typer

diff = typer.Typer(rich_markup_mode=None)
