"""Turning a config's tree into objects. A class's signature is its schema.

Its parameters are the keys that a section may have, and their annotations say how to read each.
"""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from paddle_ref.core.errors import InvalidArgument, suggestion, unknown
from paddle_ref.tools.trainer.config_file import Quoted, typed_value
from paddle_ref.tools.trainer.text import as_path

T = TypeVar("T")


class Range(NamedTuple):
    low: float
    high: float = math.inf


Count = Annotated[int, Range(1, 10**9)]
Whole = Annotated[int, Range(0)]
Amount = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1)]

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOUNS = {bool: "True or False", int: "a whole number", float: "a number", Path: "a path"}


def build(factory: Callable[..., T], section: Any, where: str) -> T:
    """Call ``factory`` with a section's keys. A parameter ``others`` takes the unknown ones."""
    section = {} if section is None else section
    if not isinstance(section, dict):
        raise InvalidArgument(f"{where} must be a section with keys, not {_shown(section)}.")
    parameters = dict(inspect.signature(factory).parameters)
    arguments = {}
    if parameters.pop("others", None):
        arguments["others"] = {key: v for key, v in section.items() if key not in parameters}
    else:
        refuse_unknown(section, list(parameters), where)
    for key, parameter in parameters.items():
        if section.get(key) is not None:
            arguments[key] = read(parameter.annotation, section[key], _joined(where, key))
        elif parameter.default is parameter.empty:
            raise InvalidArgument(f"{_joined(where, key)} is missing.")
    try:
        return factory(**arguments)
    except InvalidArgument as error:
        raise InvalidArgument(f"{where}: {error}") from None


def refuse_unknown(section: Mapping[str, Any], keys: list[str], where: str) -> None:
    for key in section:
        if key not in keys:
            near = suggestion(key, keys).replace("mean '", "mean '" + _joined(where, ""))
            known = f" {where or 'A config'} takes {', '.join(keys) or 'no keys'}."
            raise InvalidArgument(
                f"{_joined(where, key)} is not a key that paddle_ref implements.{near or known}"
            )


def read(kind: Any, value: Any, where: str) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _read_either([each for each in inner if each is not NoneType], value, where)
    if origin is Annotated:
        return _within(inner[1], read(inner[0], value, where), where)
    if origin is Literal:
        for choice in inner:
            if str(choice).lower() == str(value).lower():
                return choice
        raise InvalidArgument(unknown(where, value, map(str, inner)))
    if origin is tuple:
        return _read_list(inner, value, where)
    if is_dataclass(kind):
        return build(kind, value, where)  # type: ignore[arg-type]
    if isinstance(value, str):
        with suppress(ValueError, ZeroDivisionError):
            return _scalar(kind, value)
    raise InvalidArgument(f"{where} must be {_NOUNS.get(kind, 'text')}, not {_shown(value)}.")


def guessed(value: Any) -> Any:
    """Guess the type of a value for the user's own code, which has no schema."""
    if isinstance(value, list):
        return [guessed(item) for item in value]
    if isinstance(value, dict):
        return {key: guessed(item) for key, item in value.items()}
    if value is None or isinstance(value, Quoted):
        return value and str(value)
    with suppress(ValueError, ZeroDivisionError):
        return int(value) if re.fullmatch(r"[-+]?\d+", value) else _number(value)
    return _TRUTH.get(value.lower(), value)


def _read_either(kinds: list[Any], value: Any, where: str) -> Any:
    if len(kinds) == 1:
        return read(kinds[0], value, where)
    if all(map(is_dataclass, kinds)):
        return _read_named({kind.__name__: kind for kind in kinds}, value, where)
    with suppress(InvalidArgument):
        return read(kinds[0], value, where)
    return _read_either(kinds[1:], value, where)


def _read_named(choices: Mapping[str, Any], value: Any, where: str) -> Any:
    """One of several classes, written ``{name: Cosine, ...}`` or ``{CropImage: {...}}``."""
    if isinstance(value, str):
        name, section = value, None
    elif isinstance(value, dict) and "name" in value:
        name, section = value["name"], {key: v for key, v in value.items() if key != "name"}
    elif isinstance(value, dict) and len(value) == 1:
        [(name, section)] = value.items()
    else:
        raise InvalidArgument(f"{where} must name one of {', '.join(choices)}.")
    if str(name) not in choices:
        raise InvalidArgument(f"{where}: {unknown('name', name, choices)}")
    is_key = isinstance(value, dict) and "name" not in value
    return build(choices[name], section, _joined(where, name) if is_key else where)


def _read_list(kinds: tuple[Any, ...], value: Any, where: str) -> tuple[Any, ...]:
    value = typed_value(value) if isinstance(value, str) else value
    items = value if isinstance(value, list) else [value]
    if kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(items)
    if len(items) != len(kinds):
        raise InvalidArgument(f"{where} must be a list of {len(kinds)}, not {_shown(value)}.")
    return tuple(read(kinds[i], item, f"{where}.{i}") for i, item in enumerate(items))


def _scalar(kind: Any, text: str) -> Any:
    if kind is bool:
        return _TRUTH[text.lower()] if text.lower() in _TRUTH else bool(["0", "1"].index(text))
    if kind is Path:
        if re.search(r"[\x00-\x1f]", text):  # as "C:\temp" has, where \t became a tab
            raise ValueError
        return as_path(text)
    if kind is str:
        return str(text)
    number = _number(text)
    if kind is int and not number.is_integer():
        raise ValueError
    return kind(number)


def _number(text: str) -> float:
    """A decimal, or a fraction of two, such as ``1.0/255.0``."""
    numerator, slash, denominator = text.partition("/")
    number = float(numerator) / float(denominator) if slash else float(text)
    if not math.isfinite(number):
        raise ValueError
    return number


def _within(limits: Range, number: float, where: str) -> float:
    if number < limits.low:
        raise InvalidArgument(f"{where} must be at least {limits.low:,}, not {number:,}.")
    if number > limits.high:
        raise InvalidArgument(f"{where} must be at most {limits.high:,}, not {number:,}.")
    return number


def _joined(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _shown(value: Any) -> str:
    return repr(value) if len(repr(value)) <= 60 else f"{repr(value)[:57]}..."
