"""A YAML file and its ``-o`` overrides, as a tree of mappings, lists and text.

Every value stays text until ``schema`` knows its type. So ``1e-4`` can be a number and ``007`` a
folder name, although YAML would read the first as text and the second as a number.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.tools.files import decoded, read_text
from paddle_ref.tools.trainer.text import check_file

MAX_MIB = 1
MAX_VALUES = 20_000  # with aliases expanded
MAX_DEPTH = 32
_NOTHING = ("", "~", "null", "Null", "NULL", "None")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class Quoted(str):
    """Text that was written in quotes. It stays text even if no schema gives its type."""


def read_tree(path: Path) -> dict[str, Any]:
    check_file(path, "config", MAX_MIB)
    text = read_text(path).replace("\u00a0", " ")  # pasted from a web page
    try:
        tree = _parse(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InvalidArgument(f"{path}:{line}: {error.problem}.{_advice(error)}") from None
    except yaml.YAMLError as error:
        raise InvalidArgument(f"{path} is not YAML: {str(error).splitlines()[0]}.") from None
    if not isinstance(tree, dict):
        raise InvalidArgument(f"{path} is not a config: it has no sections such as Global.")
    return tree


@contextmanager
def naming_the_encoding(path: Path) -> Iterator[None]:
    """If an error quotes a word of the config that may have been misread, say how it was read."""
    check_file(path, "config", MAX_MIB)
    text, encoding = decoded(path)
    try:
        yield
    except InvalidArgument as error:
        if set(_NOT_ASCII.findall(text)).isdisjoint(_NOT_ASCII.findall(str(error))):
            raise
        raise InvalidArgument(f"{error} ({path} was read as {encoding}.)") from None


def override(tree: dict[str, Any], assignment: str) -> str:
    """Apply ``a.b.0.c=value``, and return the key. Whether the key exists is checked later."""
    key, equals, value = (part.strip() for part in assignment.partition("="))
    *parents, last = parts = key.split(".")
    if not equals or not all(parts):
        raise InvalidArgument(f"-o {assignment}: write KEY=VALUE, as in -o Global.epochs=1.")
    holder: Any = tree
    for part in parents:
        slot = _slot(holder, part, key)
        if (holder.get(slot) if isinstance(holder, dict) else holder[slot]) is None:
            holder[slot] = {}
        holder = holder[slot]
    slot = _slot(holder, last, key)
    if value in _NOTHING and (isinstance(holder, list) or slot in holder):
        del holder[slot]  # so that an override can take out what we would refuse
    else:
        holder[slot] = typed_value(value)
    return key


def typed_value(text: str) -> Any:
    """Parse a value from the command line as a list, a mapping or None. Anything else
    stays text.
    """
    if re.fullmatch(r"\(.*,.*\)", text):  # a Python tuple, which PaddleClas takes
        text = f"[{text[1:-1]}]"
    if re.fullmatch(r"\[.*\]|\{.*\}", text):
        with suppress(yaml.YAMLError):
            return _parse(text)
    if re.fullmatch(r"'.*'|\".*\"", text):  # cmd.exe passes single quotes on
        return Quoted(text[1:-1])
    return None if text in _NOTHING else text


def _slot(holder: Any, part: str, key: str) -> Any:
    if isinstance(holder, dict):
        return part
    if not isinstance(holder, list):
        raise InvalidArgument(f"-o {key}: what stands before {part!r} is a value, not a section.")
    if part not in map(str, range(len(holder))):
        raise InvalidArgument(f"-o {key}: {part!r} must be a list position below {len(holder)}.")
    return int(part)


def _parse(text: str) -> Any:
    _check_size(text)
    root = yaml.compose(text, yaml.BaseLoader)
    return None if root is None else _value(root, 0, iter(range(MAX_VALUES)))


def _check_size(text: str) -> None:
    """Refuse a file that is too large or too deeply nested, before the tree is built."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.BaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or count > 2 * MAX_VALUES:
            raise _too_large(event)


def _value(node: yaml.Node, depth: int, budget: Iterator[int]) -> Any:
    if depth > MAX_DEPTH or next(budget, None) is None:
        raise _too_large(node)
    if not node.tag.endswith((":str", ":seq", ":map", ":int", ":float", ":bool", ":null")):
        raise _fault(node, f"the tag {node.tag} is not allowed, as a config is only data")
    if isinstance(node, yaml.ScalarNode):
        if node.style:
            return Quoted(node.value)
        return None if node.value in _NOTHING else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, depth + 1, budget) for item in node.value]
    own: dict[str, Any] = {}
    for key, item in node.value:
        name, value = str(_value(key, depth + 1, budget)), _value(item, depth + 1, budget)
        if own.setdefault(name, value) != value:
            raise _fault(key, f"{name} is given twice, with different values")
    merged = own.pop("<<", [])
    for inherited in merged if isinstance(merged, list) else [merged]:
        if not isinstance(inherited, dict):
            raise _fault(node, "<< must name a mapping")
        own = inherited | own
    return own


def _too_large(place: Any) -> yaml.YAMLError:
    return _fault(place, f"a config may have {MAX_VALUES:,} values, {MAX_DEPTH} levels deep")


def _fault(place: Any, problem: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)


def _advice(error: yaml.MarkedYAMLError) -> str:
    if "double-quoted" in (error.context or ""):
        return " Put a Windows path in single quotes."
    if "\\t" in (error.problem or ""):
        return " YAML takes spaces, not tabs."
    return " Check the indentation, and that ': ' follows each key." if error.context else ""
