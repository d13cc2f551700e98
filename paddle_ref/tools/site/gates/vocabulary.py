"""The names that exist, taken from the code: identifiers, settings, commands and their options."""

import ast
import builtins
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ref.nn import LSTM
from paddle_ref.tools.files import read_text
from paddle_ref.tools.site.command_line import Commands, command_line, options_of
from paddle_ref.tools.site.project import Project

FOREIGN = "docs/foreign_names.txt"
IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Vocabulary(NamedTuple):
    names: set[str]
    foreign: set[str]  # those of real Paddle and of vendors
    commands: Commands
    launcher: Any
    options: set[str]  # of any command
    targets: set[str]  # of the Makefile
    cards: frozenset[str] = frozenset()  # those whose profiles the page captures


def vocabulary(project: Project, program: Any) -> Vocabulary:
    names = {name for path in project.package.rglob("*.py") for name in _names_in(path)}
    names |= set(dir(builtins))
    names |= {Path(name).stem for name in project.files()}
    names |= set(IDENTIFIER.findall(read_text(project.package / "backends" / "kernels.tsv")))
    names |= {name.removeprefix("FLAGS_") for name in names}
    names |= {name for name, _ in LSTM(1, 1, 2, "bidirect").named_parameters()}  # made at run time
    targets = set(re.findall(r"^([\w-]+):", _text(project.root / "Makefile"), re.MULTILINE))
    commands, launcher = command_line(program)
    options = {option for each in [*commands.values(), launcher] for option in options_of(each)}
    return Vocabulary(names, foreign_names(project), commands, launcher, options, targets)


def foreign_names(project: Project) -> set[str]:
    return set(re.sub("#.*", "", _text(project.root / FOREIGN)).split())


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
