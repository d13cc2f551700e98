"""The command's options."""

import typer

audit = typer.Typer(rich_markup_mode=None)
