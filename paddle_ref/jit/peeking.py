"""The value of a numeric expression in a running function, found without any effect on it."""

import ast
import inspect
import math
import numbers
import operator
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

Span = tuple[int | None, ...]  # the first and last line, and the first and last column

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


class Scope(NamedTuple):
    frame: FrameType
    returned: dict[Span, Any]  # by the expression that made a call, or that used a property


def span_of(node: ast.expr) -> Span:
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def peek(node: ast.expr, scope: Scope) -> Any:
    """``None`` if it is no finite number, or if an op or the user's code would have to run."""
    try:
        number = _number(node, scope)
        return number if math.isfinite(number) else None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None


def _number(node: ast.expr, scope: Scope) -> Any:
    return _plain(_value(node, scope))


def _plain(value: Any) -> int | float:
    """Not a watched size, which would take note of our arithmetic."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _value(node: ast.expr, scope: Scope) -> Any:
    frame, returned = scope
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            names = next((s for s in (frame.f_locals, frame.f_globals) if name in s), None)
            return (names or frame.f_builtins)[name]
        case ast.Call() | ast.Attribute() | ast.Subscript() if span_of(node) in returned:
            return returned[span_of(node)]
        case ast.Attribute(owner, name):
            return _stored(_value(owner, scope), name)
        case ast.Subscript(owner, key) if isinstance(held := _value(owner, scope), dict):
            return dict.get(held, _value(key, scope))
        case ast.Subscript(owner, index) if isinstance(held := _value(owner, scope), list | tuple):
            return held[_number(index, scope)]
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_number(left, scope), _number(right, scope))
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](_number(operand, scope))
        case ast.Call(ast.Attribute(owner, "get"), arguments, []):
            return dict.get(_value(owner, scope), *(_value(each, scope) for each in arguments))
        case ast.Call(function, arguments, []):
            held = _value(function, scope)
            if any(held is pure for pure in _PURE):
                return held(*(_argument(argument, scope) for argument in arguments))
    raise TypeError


def _stored(owner: Any, name: str) -> Any:
    """An attribute of an object or its class, a slot, or a field of a named tuple."""
    found = inspect.getattr_static(owner, name)
    is_field = inspect.ismemberdescriptor(found) or name in getattr(type(owner), "_fields", ())
    return getattr(owner, name) if is_field else found


def _argument(node: ast.expr, scope: Scope) -> Any:
    value = _value(node, scope)
    return list(map(_plain, value)) if isinstance(value, list | tuple) else _plain(value)
