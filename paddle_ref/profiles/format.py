"""The file of a card profile. It is JSON, and nothing in it is ever executed."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from paddle_ref.core.errors import InvalidArgument

FORMAT = 1
LARGEST = 2**22  # bytes. A profile of all of Paddle's kernels has about 100,000
NAME = r"[a-z][a-z0-9_-]{0,31}"


class Profile(NamedTuple):
    name: str  # of the emulated device
    model: str  # of the product
    memory_bytes: int | None  # None if Paddle could not tell
    paddle_version: str
    date: str
    source: str  # where the list comes from
    kind: str  # what real Paddle calls such a device
    visible_variable: str
    kernels: dict[str, list[str]]  # the dtypes of each


def _matches(pattern: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value, re.ASCII))


def _is_short_text(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 300 and value.isprintable()


def _is_size(value: Any) -> bool:
    return value is None or (type(value) is int and 0 < value < 2**60)


def _is_kernel_list(value: Any) -> bool:
    is_word = _matches(r"\w{1,100}")
    return isinstance(value, dict) and all(
        is_word(kernel) and isinstance(dtypes, list) and all(map(is_word, dtypes))
        for kernel, dtypes in value.items()
    )


_RULES = {
    "name": (_matches(NAME), "a short name in lower case, such as mlu590"),
    "model": (_is_short_text, "one short line of text"),
    "memory_bytes": (_is_size, "a positive whole number, or null"),
    "paddle_version": (_matches(r"\d{1,4}\.\d{1,4}[\w.+-]{0,60}"), "a version, such as 3.3.1"),
    "date": (_matches(r"\d{4}-\d\d-\d\d"), "a date, such as 2026-06-02"),
    "source": (_is_short_text, "one short line of text"),
    "kind": (_matches(NAME), "Paddle's name for the device, such as gpu"),
    "visible_variable": (_matches(r"\w{1,40}_VISIBLE_DEVICES"), "a name like X_VISIBLE_DEVICES"),
    "kernels": (_is_kernel_list, "an object that gives each kernel a list of dtypes"),
}


def read_profile(path: Path) -> Profile:
    if not path.is_file():
        raise InvalidArgument(f"There is no card profile {path}. Check PADDLE_REF_CARDS.")
    if path.stat().st_size > LARGEST:
        raise InvalidArgument(f"{path} is no card profile: it is larger than {LARGEST >> 20} MiB.")
    try:
        fields = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidArgument(f"The card profile {path} cannot be read as JSON: {error}.") from None
    if not isinstance(fields, dict) or not {"format", "name", "kernels"} <= fields.keys():
        raise InvalidArgument(f"{path} is no card profile. `paddle-ref capture` writes one.")
    if fields["format"] != FORMAT:
        raise InvalidArgument(
            f"The card profile {path} has the format {fields['format']!r:.20}, and this release "
            f"reads only format {FORMAT}. Upgrade paddle_ref."
        )
    for key, (is_valid, expected) in _RULES.items():
        if key not in fields or not is_valid(fields[key]):
            raise InvalidArgument(
                f'The card profile {path} is damaged: "{key}" must be {expected}.'
            )
    return Profile(**{key: fields[key] for key in _RULES})


def as_json(profile: Profile) -> str:
    """Each kernel has a line of its own, so that two profiles are easy to compare."""
    fields = {"format": FORMAT, **profile._asdict()}
    kernels = sorted(fields.pop("kernels").items())
    head = "".join(f" {json.dumps(key)}: {json.dumps(value)},\n" for key, value in fields.items())
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(dtypes)}" for name, dtypes in kernels)
    return f'{{\n{head} "kernels": {{\n{lines}\n }}\n}}\n'
