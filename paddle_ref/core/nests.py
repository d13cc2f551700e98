"""Nests: lists, tuples and dicts, which may hold each other."""

from collections.abc import Callable, Mapping
from typing import Any


def mapped(function: Callable[[Any], Any], nest: Any) -> Any:
    """As in Paddle, a dict is walked in the order of its sorted keys."""
    if isinstance(nest, list | tuple):
        return getattr(nest, "_make", type(nest))([mapped(function, each) for each in nest])
    if isinstance(nest, Mapping):
        results = {key: mapped(function, nest[key]) for key in sorted(nest, key=str)}
        return {key: results[key] for key in nest}
    return function(nest)


def flattened(nest: Any) -> list[Any]:
    leaves: list[Any] = []
    mapped(leaves.append, nest)
    return leaves
