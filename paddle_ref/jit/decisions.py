"""Noticing a decision on a size that has become a plain number, as in ``int(n) * 0.5 > 512``.

Such a number cannot report being compared. So the model's code is stepped through, as by a
debugger, and just before each comparison its two sides are worked out, if that has no effects.
"""

import ast
import functools
import itertools
import linecache
import math
import numbers
import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FrameType
from typing import Any, NamedTuple

from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.sizes import Witness, is_settled
from paddle_ref.jit.stack import is_check, is_users, syntax_of

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_PURE = (int, float, round, abs, min, max, math.sqrt, math.ceil, math.floor, math.log, math.log2)


class Decision(NamedTuple):
    left: ast.expr
    compare: Callable[[Any, Any], bool]
    right: ast.expr


@contextmanager
def reporting_decisions(witness: Witness) -> Iterator[None]:
    visits = Counter[tuple[CodeType, int, int]]()

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        if not is_users(file := frame.f_code.co_filename) or not _decisions_in(file, frame.f_code):
            return None
        frame.f_trace_opcodes = True
        return on_step

    def on_step(frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        decisions = _decisions_in(code.co_filename, code).get(frame.f_lasti, ())
        for position, decision in enumerate(decisions):
            difference = _difference(decision, frame) if event == "opcode" else None
            if difference is not None and not is_check(frame):
                visits[site := (code, frame.f_lasti, position)] += 1
                witness.compared(site, visits[site], difference)
        return on_step

    before = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 has to know in advance
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


@functools.lru_cache(maxsize=4096)
def _decisions_in(file: str, code: CodeType) -> dict[int, list[Decision]]:
    """By the offset of the instruction that makes them."""
    if not file.startswith("<") and not any("paddle" in line for line in linecache.getlines(file)):
        return {}  # a library such as logging, whose numbers vary for reasons of its own
    by_span = _decisions_by_span(syntax_of(code))
    spans = enumerate(code.co_positions())
    return {2 * number: by_span[span] for number, span in spans if span in by_span}


@functools.lru_cache(maxsize=32)
def _decisions_by_span(tree: ast.AST) -> dict[tuple[int | None, ...], list[Decision]]:
    found: dict[ast.expr, list[Decision]] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left, ops, others):
                pairs = zip(itertools.pairwise([left, *others]), map(type, ops), strict=True)
                found[node] = [
                    Decision(a, _OPERATORS[op], b) for (a, b), op in pairs if op in _OPERATORS
                ]
            case ast.Call(ast.Name("min" | "max"), [first, second]):
                found[node] = [Decision(first, operator.ge, second)]
            case ast.If(ast.BinOp() as test) | ast.IfExp(ast.BinOp() as test):
                found[test] = [Decision(test, operator.ne, ast.Constant(0))]
    return {(n.lineno, n.end_lineno, n.col_offset, n.end_col_offset): d for n, d in found.items()}


def _difference(decision: Decision, frame: FrameType) -> float | None:
    """``None`` unless both sides are numbers, and another size could change the outcome."""
    left, compare, right = decision
    with suppress(ArithmeticError, LookupError, TypeError, ValueError):
        a, b = (_number(side, frame) for side in (left, right))
        if _may_be_a_size(left, a) and is_settled(compare, b):
            return None
        if _may_be_a_size(right, b) and is_settled(lambda size, n: compare(n, size), a):
            return None
        return float(a - b) if math.isfinite(a - b) else None
    return None


def _may_be_a_size(node: ast.expr, value: float) -> bool:
    return value >= 1 and not isinstance(node, ast.BinOp | ast.Constant)


def _number(node: ast.expr, frame: FrameType) -> Any:
    if not isinstance(value := _value(node, frame), numbers.Real) or isinstance(value, bool):
        raise TypeError
    return int(value) if isinstance(value, int) else value  # a watched size would take note


def _value(node: ast.expr, frame: FrameType) -> Any:
    """This raises for all that could run the user's code, or an op."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            scopes = (frame.f_locals, frame.f_globals, frame.f_builtins)
            return [scope[name] for scope in scopes if name in scope][0]  # noqa: RUF015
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
        case ast.Call(function, arguments, []):
            held = _value(function, frame)
            if any(held is pure for pure in _PURE):
                return held(*(_number(argument, frame) for argument in arguments))
    raise TypeError
