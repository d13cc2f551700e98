"""A check that samplers and the loader share."""

from typing import Any

from paddle_ref.core import checks
from paddle_ref.core.errors import Mismatch


def at_least(least: int, owner: str, name: str, value: Any) -> int:
    number = checks.integer(owner, name, value)
    if number < least:
        raise Mismatch(f"{owner}: {name} must be at least {least}, but it is {value}.")
    return number
