"""The rule for most kernels: Paddle's op is the same, but for the names of its attributes."""

from collections.abc import Callable, Mapping
from typing import Any

from paddle_ref.jit.builder import Builder, Value


def renamed(op: str, names: Mapping[str, str] | None = None, **fixed: Any) -> Callable[..., Any]:
    def rule(builder: Builder, out: Any, /, *inputs: Value | None, **attrs: Any) -> Any:
        attrs = {(names or {}).get(name, name): attr for name, attr in attrs.items()}
        return builder.add(op, out, *inputs, **attrs, **fixed)

    return rule


def unchanged(ops: str) -> dict[str, Callable[..., Any]]:
    return {op: renamed(op) for op in ops.split()}
