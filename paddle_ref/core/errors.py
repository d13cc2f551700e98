"""Errors. Each subclasses the built-in type that Paddle raises for the same input."""

import difflib
import functools
from collections.abc import Iterable
from pathlib import Path

PADDLES_NAMES = Path(__file__).with_name("paddles_names.tsv")


class Error(Exception):
    """A problem that paddle_ref recognized. The message explains it, so no traceback is needed."""


class InvalidArgument(Error, ValueError):
    """A wrong shape, value or name."""


class InvalidType(Error, TypeError):
    """A Python type or a mix of dtypes that the op cannot take."""


class NotATensor(InvalidArgument, TypeError):
    """An argument that should be a tensor or a number has some other type."""


class Mismatch(InvalidArgument, AssertionError):
    """A wrong shape or dtype, at a place where Paddle checks with ``assert``."""


class OutOfRange(Error, IndexError):
    """An index or label outside its range."""


class NotFound(Error, RuntimeError):
    """A missing kernel, transform or library."""


class OutOfMemory(Error, MemoryError):
    """A card is full."""


class BrokenGraph(Error, RuntimeError, SystemError):
    """What backward needs was freed or overwritten."""


class Unimplemented(Error, NotImplementedError):
    """An argument or a feature that Paddle supports and paddle_ref does not."""


class MissingAPI(Error, AttributeError):
    """A name that a script expects from Paddle and we lack."""


def printable(text: str) -> str:
    """Escape control characters, so that a name from a user's file cannot control the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@functools.cache
def paddles_names() -> dict[str, set[str]]:
    """Real Paddle's names of each kind, such as ``device``, or in each module and class."""
    rows = (line.split() for line in PADDLES_NAMES.read_text(encoding="utf-8").splitlines())
    return {kind: set(names) for kind, *names in rows}


def suggestion(name: object, choices: Iterable[str], kind: str = "") -> str:
    """A sentence that offers the nearest choice, or nothing if none is near.

    Nothing is suggested if Paddle has an equally close name of this ``kind`` that is not among
    the choices. For example, a user who wrote ``ipu`` did not mean ``xpu``.
    """
    written, choices = str(name).lower(), list(choices)
    by_lower_case = {choice.lower(): choice for choice in choices}
    for nearest in difflib.get_close_matches(written, by_lower_case, n=1, cutoff=0.6):
        lacking = [each.lower() for each in paddles_names().get(kind, set()).difference(choices)]
        likeness = difflib.SequenceMatcher(None, nearest, written).ratio()
        if not difflib.get_close_matches(written, lacking, n=1, cutoff=likeness):
            return f" Did you mean {by_lower_case[nearest]!r}?"
    return ""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among ``choices``."""
    choices = list(choices)
    hint = suggestion(name, choices, kind)
    return f"Unknown {kind} {name!r}.{hint} Choices: {', '.join(choices)}."


def missing_api(owner: str, name: str, names: Iterable[str]) -> MissingAPI:
    """The error for ``owner.name``, which is either misspelt or a part of Paddle that we lack."""
    public = [known for known in names if not known.startswith("_")]
    hint = suggestion(name, public, owner)
    return MissingAPI(f"paddle_ref does not implement {owner}.{name}.{hint}")
