"""A command on a page names only subcommands and options that it has. The name gate asks this."""

import re
from collections.abc import Iterator

from paddle_ref.core.errors import suggestion
from paddle_ref.tools.site.command_line import Commands, options_of
from paddle_ref.tools.site.gates.vocabulary import Vocabulary

_COMMAND = re.compile(r"(?:(?<![\w/.-])(?<!install )paddle-ref|-m paddle_ref)((?: +[^\s|;&>#]+)+)")
_LAUNCHER = re.compile(r"paddle_ref\.distributed\.launch((?: +\S+)+)")


def faults(code: str, known: Vocabulary) -> Iterator[tuple[str, str]]:
    """Each wrong word, with what to say about it."""
    for arguments in _COMMAND.findall(code):
        yield from _command(arguments.split(), known.commands, "paddle-ref")
    for arguments in _LAUNCHER.findall(code):
        yield from _command(arguments.split(), {(): known.launcher}, "the launcher")


def _command(words: list[str], commands: Commands, program: str) -> Iterator[tuple[str, str]]:
    path: tuple[str, ...] = ()
    while words:
        word, command = words.pop(0).strip("[]."), commands[path]
        where = " ".join([program, *path])
        if word.startswith("-"):
            option, options = word.partition("=")[0], options_of(command)
            if option not in options:
                yield option, f"`{where}` has no option {option}.{_choices(option, list(options))}"
            elif option == "-m":
                return  # the rest belongs to the user's module
            elif options[option] and "=" not in word:
                del words[:1]
        elif (*path, word) in commands:
            path = (*path, word)
        elif inner := list(getattr(command, "commands", [])):
            if re.fullmatch(r"[a-z][a-z-]*", word):
                yield word, f"`{where}` has no command {word}.{_choices(word, inner)}"
            return
        elif not command.context_settings.get("allow_interspersed_args", True):
            return  # the rest belongs to the user's script


def _choices(name: str, choices: list[str]) -> str:
    return suggestion(name, choices) or f" It has {', '.join(choices)}."
