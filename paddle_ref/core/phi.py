"""What Paddle's operator library, phi, says about each of its ops: arguments, defaults, results.

The facts are in ``phi.txt``, which ``tests/phi_facts.py`` makes from an installed Paddle. A line
is ``name | inputs | attributes | results``. ``[]`` marks a list and ``?`` an optional input. An
attribute is ``name:type=default``, and ``*`` after the type says that PIR takes it as a tensor.
"""

import functools
import json
import keyword
import re
from pathlib import Path
from typing import Any, NamedTuple

PADDLE_VERSION = "3.3.1"  # the version that `phi.txt` describes, and whose API we follow


class Slot(NamedTuple):
    """An input or a result."""

    name: str
    is_list: bool
    is_optional: bool


class Attr(NamedTuple):
    name: str
    type: str  # bool, str, dtype, place, scalar, i32, i64, f32 or f64, with [] for a list of them
    is_tensor: bool  # in a model file it is an extra input, after the ordinary ones
    is_required: bool
    default: Any


class Schema(NamedTuple):
    """A call of Paddle's ``_C_ops`` function takes the inputs, and then the attributes."""

    name: str  # with Paddle's final underscore, if the op exists only in place
    inputs: tuple[Slot, ...]
    attrs: tuple[Attr, ...]
    results: tuple[Slot, ...]  # as in a file; ``_C_ops`` may leave out the last ones


@functools.cache
def _lines() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return {line.partition(" ")[0].removesuffix("_"): line for line in lines}


@functools.cache
def schema(name: str) -> Schema | None:
    """The facts about an op, with or without its final underscore. None if Paddle lacks it."""
    if (line := _lines().get(name.removesuffix("_"))) is None:
        return None
    (own,), inputs, attrs, results = (column.split() for column in line.split("|"))
    return Schema(own, _slots(inputs), tuple(map(_attr, attrs)), _slots(results))


def _slots(words: list[str]) -> tuple[Slot, ...]:
    return tuple(Slot(word.rstrip("[]?"), "[]" in word, "?" in word) for word in words)


def _attr(word: str) -> Attr:
    name, type, default = re.split("[:=]", f"{word}=")[:3]
    return Attr(
        python_name(name), type.rstrip("*"), "*" in type, not default, json.loads(default or "null")
    )


def python_name(name: str) -> str:
    """An attribute such as ``lambda`` gets an underscore, so that a parameter can have its name."""
    return f"{name}_" if keyword.iskeyword(name) else name
