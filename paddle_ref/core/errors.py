"""Errors. Each subclasses the built-in type that Paddle raises for the same input."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Any


class Error(Exception):
    """A fault that we diagnosed: its message says all, so no traceback is needed."""


class InvalidArgument(Error, ValueError):
    """A wrong shape, value or name."""


class InvalidType(Error, TypeError):
    """A Python type or a mix of dtypes that the op cannot take."""


class NotATensor(InvalidArgument, TypeError):
    """Something else where a tensor belongs."""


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
    """An argument that Paddle honours and we do not."""


class MissingAPI(Error, AttributeError):
    """A name that a script expects from Paddle and we lack."""


def printable(text: str) -> str:
    """A name from a user's file must not be able to steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def suggestion(name: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or nothing if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.6)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among ``choices``."""
    choices = list(choices)
    return f"Unknown {kind} {name!r}.{suggestion(name, choices)} Choices: {', '.join(choices)}."


def missing_api(owner: str, name: str, names: Iterable[str]) -> MissingAPI:
    """The error for ``owner.name``, which is either misspelt or a part of Paddle that we lack."""
    public = [known for known in names if not known.startswith("_")]
    return MissingAPI(f"paddle_ref does not implement {owner}.{name}.{suggestion(name, public)}")


def missing_names(namespace: Mapping[str, Any]) -> Callable[[str], Any]:
    """A module's ``__getattr__``, which names what a script wanted under Paddle's spelling."""

    def refuse(name: str) -> Any:
        raise missing_api(namespace["__name__"].replace("paddle_ref", "paddle"), name, namespace)

    return refuse
