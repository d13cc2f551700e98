"""The commands and options that exist, as Typer built them."""

from collections.abc import Iterator
from typing import Any

import typer

from paddle_ref.distributed.launch.cli import app as launcher

Commands = dict[tuple[str, ...], Any]  # by the words that follow the program's name


def command_line(program: Any) -> tuple[Commands, Any]:
    """The commands of ``program``, and the launcher. It is given, since it contains this site."""
    return dict(_commands((), program)), typer.main.get_command(launcher)


def options_of(command: Any) -> dict[str, bool]:
    """Each option, and whether it takes a value."""
    options = [param for param in command.params if param.param_type_name == "option"]
    spellings = {name: not o.is_flag for o in options for name in [*o.opts, *o.secondary_opts]}
    return spellings | {"--help": False}


def _commands(words: tuple[str, ...], command: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands((*words, name), inner)
