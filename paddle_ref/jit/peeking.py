"""The value of a numeric expression in a running function, found without any effect on it."""

import ast
import inspect
import math
import numbers
import operator
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from paddle_ref.eager.ops import creation
from paddle_ref.eager.tensor import Tensor

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_PURE: list[Any] = [int, float, round, abs, min, max, sum, np.prod, np.sqrt, np.ceil, np.floor]
_PURE += [math.prod, math.sqrt, math.ceil, math.floor, math.log, math.log2]


def peek(node: ast.expr, frame: FrameType) -> Any:
    """``None`` if it is no finite number, or if an op or the user's code would have to run."""
    try:
        number = _number(node, frame)
        return number if math.isfinite(number) else None
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None


def _number(node: ast.expr, frame: FrameType) -> Any:
    return _plain(_value(node, frame))


def _plain(value: Any) -> int | float:
    """Not a watched size, which would take note of our arithmetic."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _value(node: ast.expr, frame: FrameType) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            scope = next((s for s in (frame.f_locals, frame.f_globals) if name in s), None)
            return (scope or frame.f_builtins)[name]
        case ast.Attribute(owner, name):
            held = _value(owner, frame)
            is_size = isinstance(held, Tensor) and name in ("shape", "size")
            return getattr(held, name) if is_size else vars(held)[name]
        case ast.Subscript(owner, index) if isinstance(held := _value(owner, frame), list | tuple):
            return held[_number(index, frame)]
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_number(left, frame), _number(right, frame))
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](_number(operand, frame))
        case ast.Call(ast.Name("len"), [sized]) if isinstance(held := _value(sized, frame), Tensor):
            return len(held)
        case ast.Call(ast.Name("int"), [entry]) | ast.Call(ast.Attribute(entry, "item")) if (
            size := _as_size(entry, frame)
        ):
            return _value(size, frame)
        case ast.Call(function, arguments, []):
            held = _value(function, frame)
            if any(held is pure for pure in _PURE):
                return held(*(_argument(argument, frame) for argument in arguments))
    raise TypeError


def _as_size(node: ast.expr, frame: FrameType) -> ast.expr | None:
    """``x.shape[i]`` for ``paddle.shape(x)[i]``."""
    match node:
        case ast.Subscript(ast.Call(function, [x]), axis):
            if inspect.unwrap(_value(function, frame)) is creation.shape:
                return ast.Subscript(ast.Attribute(x, "shape"), axis)
    return None


def _argument(node: ast.expr, frame: FrameType) -> Any:
    value = _value(node, frame)
    return list(map(_plain, value)) if isinstance(value, list | tuple) else _plain(value)
