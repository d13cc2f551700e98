"""The names that exist, taken from the code: identifiers, settings, commands and their options."""

import ast
import builtins
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer

from paddle_ref.distributed.launch.cli import app as launcher
from paddle_ref.nn import LSTM
from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.project import Project

FOREIGN = "docs/foreign_names.txt"
IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Vocabulary(NamedTuple):
    names: set[str]
    foreign: set[str]  # those of real Paddle and of vendors
    commands: dict[tuple[str, ...], Any]  # by the words that follow `paddle-ref`
    launcher: Any
    targets: set[str]  # of the Makefile

    @property
    def options(self) -> set[str]:
        commands = [*self.commands.values(), self.launcher]
        return {option for command in commands for option in options_of(command)}


def command_line() -> tuple[dict[tuple[str, ...], Any], Any]:
    """The commands, by the words that follow ``paddle-ref``; and the launcher."""
    from paddle_ref.tools.cli import app

    return dict(_commands((), typer.main.get_command(app))), typer.main.get_command(launcher)


def vocabulary(project: Project) -> Vocabulary:
    names = {name for path in project.package.rglob("*.py") for name in _names_in(path)}
    names |= set(dir(builtins))
    names |= {Path(name).stem for name in project.files()}
    names |= set(IDENTIFIER.findall(read_text(project.package / "backends" / "kernels.tsv")))
    names |= {name.removeprefix("FLAGS_") for name in names}
    names |= {name for name, _ in LSTM(1, 1, 2, "bidirect").named_parameters()}  # made at run time
    foreign = set(re.sub("#.*", "", _text(project.root / FOREIGN)).split())
    targets = set(re.findall(r"^([\w-]+):", _text(project.root / "Makefile"), re.MULTILINE))
    return Vocabulary(names, foreign, *command_line(), targets)


def options_of(command: Any) -> dict[str, bool]:
    """Each option, and whether it takes a value."""
    options = [param for param in command.params if param.param_type_name == "option"]
    spellings = {name: not o.is_flag for o in options for name in [*o.opts, *o.secondary_opts]}
    return spellings | {"--help": False}


def _commands(words: tuple[str, ...], command: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands((*words, name), inner)


def _names_in(path: Path) -> Iterator[str]:
    """What a file defines or uses, and its strings that are one name. Comments do not count."""
    yield from (path.stem, path.parent.name)
    for node in ast.walk(ast.parse(read_text(path))):
        for field in ("id", "attr", "arg", "name", "value"):
            value = getattr(node, field, None)
            if isinstance(value, str) and IDENTIFIER.fullmatch(value):
                yield value


def _text(path: Path) -> str:
    return read_text(path) if path.exists() else ""
