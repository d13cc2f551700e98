"""The keywords that Paddle 3.3 adds to nearly every op: aliases, ``out`` and ``device``."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from paddle_ref.eager.ops.creation import to
from paddle_ref.eager.ops.inplace import assign

# Each alias, and the parameters that it may stand for.
ALIASES = {
    "input": ["x"],
    "tensors": ["x"],
    "other": ["y"],
    "exponent": ["y"],
    "mat2": ["y"],
    "dim": ["axis"],
    "dims": ["axis", "repeat_times"],
    "size": ["shape"],
    "start_dim": ["start_axis"],
    "end_dim": ["stop_axis"],
    "end": ["stop"],
    "steps": ["num"],
    "target": ["label"],
    "eps": ["epsilon"],
}
COMMON = {"out", "device", "requires_grad", "pin_memory"}


def with_keywords(function: Callable[..., Any]) -> Callable[..., Any]:
    code = function.__code__  # `inspect.signature` for every op would slow the import
    own = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    takes_sizes = code.co_varnames[:2] == ("shape", "dtype") and code.co_argcount == 3

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if takes_sizes and len(args) > 1 and isinstance(args[1], int):  # as in `ones(2, 3)`
            args = (args,)
        if not kwargs or own.issuperset(kwargs):
            return function(*args, **kwargs)
        for alias in (ALIASES.keys() & kwargs.keys()) - own:
            for name in own.intersection(ALIASES[alias]) - kwargs.keys():
                kwargs[name] = kwargs.pop(alias)
        common = {name: kwargs.pop(name) for name in (COMMON & kwargs.keys()) - own}
        out, device = common.get("out"), common.get("device")
        result = function(*args, **kwargs)
        result = result if device is None else to(result, device=device)
        if common.get("requires_grad"):
            result.stop_gradient = False
        if isinstance(out, list | tuple):
            return tuple(map(assign, result, out))
        return result if out is None else assign(result, out)

    return call


def add_keywords(namespace: dict[str, Any]) -> None:
    """Wrap the ops that a module has imported. Operators and internal code use them unwrapped."""
    for name, value in namespace.items():
        if inspect.isfunction(value) and {"ops", "functional"} & set(value.__module__.split(".")):
            namespace[name] = with_keywords(value)
