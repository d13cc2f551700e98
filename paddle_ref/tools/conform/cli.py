"""The command's options."""

import typer

conform = typer.Typer(rich_markup_mode=None)
