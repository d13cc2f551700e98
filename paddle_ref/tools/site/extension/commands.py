"""The ``commands`` directive: every command and option, with help texts that can be translated.

It is written as Markdown and parsed, so each help text is a paragraph of the page that shows it.
"""

import pkgutil
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

import typer
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from paddle_ref.core.errors import unknown
from paddle_ref.tools.site.command_line import command_line

_LAUNCHER = "python -m paddle_ref.distributed.launch"


class Commands(SphinxDirective):
    """All commands, or with an argument such as ``paddle-ref docs`` those that begin with it."""

    optional_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        app = pkgutil.resolve_name(self.config.commands_of)
        commands, start = dict(runnable_commands(app)), "".join(self.arguments).split()
        chosen = [name for name in commands if name.split()[: len(start)] == start]
        if not chosen:
            raise self.warning(unknown("command", self.arguments[0], commands))
        return [self._section(name, commands[name]) for name in chosen]

    def _section(self, name: str, command: Any) -> nodes.section:
        title = nodes.title(f"`{name}`", "", nodes.literal(name, name))  # code is not translated
        section = nodes.section("", title, names=[name])
        self.state.document.note_implicit_target(section, section)
        section += self.parse_text_to_nodes(_described(name, command))
        return section


def runnable_commands(app: typer.Typer) -> Iterator[tuple[str, Any]]:
    commands, launcher = command_line(typer.main.get_command(app))
    for words, command in sorted(commands.items()):
        if not getattr(command, "commands", None) and not command.hidden:
            yield " ".join(["paddle-ref", *words]), command
    yield _LAUNCHER, launcher


def _described(name: str, command: Any) -> str:
    parameters = [p for p in command.params if not p.hidden]
    arguments = [p for p in parameters if p.param_type_name == "argument"]
    options = [p for p in parameters if p.param_type_name == "option"]
    usage = " ".join([name, *map(_usage, [*options, *arguments])])
    summary = [_prose(paragraph) for paragraph in (command.help or "").split("\n\n")]
    return "\n\n".join([*summary, f"`{usage}`", _table([*arguments, *options])])


def _table(parameters: Sequence[Any]) -> str:
    rows = [[f"`{_spelling(p)}`", _prose(p.help or ""), _default(p)] for p in parameters]
    width = 3 if any(default for *_, default in rows) else 2
    lines = [["Argument", "Meaning", "Default"], ["---"] * 3, *rows]
    return "".join(f"| {' | '.join(cells[:width])} |\n" for cells in lines) if rows else ""


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return _value(parameter)
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {_value(parameter)}".replace("|", r"\|")


def _usage(parameter: Any) -> str:
    text = _value(parameter)
    if parameter.param_type_name == "option":
        text = parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {text}"
    repeats = "..." if parameter.multiple or parameter.nargs == -1 else ""
    return (text if parameter.required else f"[{text}]") + repeats


def _value(parameter: Any) -> str:
    return parameter.metavar or parameter.name.upper().replace("_", "-")


def _default(parameter: Any) -> str:
    value = parameter.default
    is_shown = isinstance(value, str | int | float | PurePath) and not isinstance(value, bool)
    return f"`{value}`" if is_shown and value != "" else ""


def _prose(text: str) -> str:
    """A help text is plain, but for its backticks. An option that it names becomes code."""
    parts = " ".join(text.split()).split("`")
    for i in range(0, len(parts), 2):
        escaped = re.sub(r"([*<\[$])", r"\\\1", parts[i])
        parts[i] = re.sub(r"(?<![\w-])--?[a-z][\w-]*", r"`\g<0>`", escaped)
    return "`".join(parts).replace("|", r"\|")


def setup(app: Sphinx) -> None:
    app.add_config_value("commands_of", "", "env")
    app.add_directive("commands", Commands)
