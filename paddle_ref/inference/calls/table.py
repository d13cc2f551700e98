"""The table of ops. A function's signature is the op's: tensors first, then attributes by name."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Ints = Sequence[int]
Floats = Sequence[float]
Function = TypeVar("Function", bound=Callable[..., Any])

CALLS: dict[str, Callable[..., Any]] = {}


def call(function: Function) -> Function:
    CALLS[function.__name__.removesuffix("_")] = function  # `sum_` does not hide the built-in
    return function
