"""Noticing a decision on a size that has become a plain number, as in ``int(n) * 0.5 > 512``.

Such a number cannot report what is done with it. So the model's code is stepped through, as by a
debugger, and just before each comparison or division we look at its two sides.
"""

import ast
import functools
import itertools
import linecache
import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, NamedTuple

from paddle_ref.jit.peeking import peek
from paddle_ref.jit.sizes import Witness, is_settled
from paddle_ref.jit.stack import is_check, is_users, syntax_of

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_ROUNDINGS = ("int", "round", "ceil", "floor")


class Decision(NamedTuple):
    left: ast.expr
    op: Callable[[Any, Any], Any]  # a comparison, or floordiv
    right: ast.expr


@contextmanager
def reporting_decisions(witness: Witness) -> Iterator[None]:
    visits = Counter[Decision]()

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if _may_be_a_model(code.co_filename) and (found := _by_offset(code.co_filename, code)):
            frame.f_trace = functools.partial(on_step, found)  # Python 3.13 needs this first
            frame.f_trace_opcodes = True
        return frame.f_trace

    def on_step(found: dict[int, list[Decision]], frame: FrameType, event: str, _: Any) -> Any:
        for decision in found.get(frame.f_lasti, ()):
            if event == "opcode" and not is_check(frame):
                visits[decision] += 1
                _report(witness, decision, visits[decision], frame)
        return frame.f_trace

    before = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 has to know in advance
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def _report(witness: Witness, decision: Decision, visit: int, frame: FrameType) -> None:
    left, op, right = decision
    a, b = peek(left, frame), peek(right, frame)
    if a is None or b is None:
        return
    site = frame.f_code, frame.f_lasti, right.col_offset
    if op is operator.floordiv:
        witness.divided((site, visit), a, b)
    elif not (_may_be_a_size(left, a) and is_settled(op, b)) and not (
        _may_be_a_size(right, b) and is_settled(lambda size, bound: op(bound, size), a)
    ):
        witness.compared(site, visit, a - b)


def _may_be_a_size(node: ast.expr, value: float) -> bool:
    return value >= 1 and not isinstance(node, ast.BinOp | ast.Constant)


@functools.cache
def _may_be_a_model(file: str) -> bool:
    """Not a library such as logging, whose numbers vary for reasons of its own."""
    lines = linecache.getlines(file)
    return is_users(file) and (file.startswith("<") or any("paddle" in line for line in lines))


@functools.lru_cache(maxsize=4096)
def _by_offset(file: str, code: CodeType) -> dict[int, list[Decision]]:
    """The decisions of a function, by the offset of the instruction that makes them.

    Code from two files can compare equal, so ``file`` is a part of the cache's key.
    """
    by_span, spans = _by_span(syntax_of(code)), enumerate(code.co_positions())
    return {2 * number: by_span[span] for number, span in spans if span in by_span}


@functools.lru_cache(maxsize=32)
def _by_span(tree: ast.AST) -> dict[tuple[int | None, ...], list[Decision]]:
    found: dict[tuple[int | None, ...], list[Decision]] = {}
    for node in ast.walk(tree):
        for at, decision in _decisions_of(node):
            span = at.lineno, at.end_lineno, at.col_offset, at.end_col_offset
            found.setdefault(span, []).append(decision)
    return found


def _decisions_of(node: ast.AST) -> Iterator[tuple[ast.expr, Decision]]:
    """Each with the expression that makes it."""
    match node:
        case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Tuple(e) | ast.List(e) | ast.Set(e)]):
            yield from ((node, Decision(left, operator.eq, element)) for element in e)
        case ast.Compare(left, ops, others):
            for (a, b), op in zip(itertools.pairwise([left, *others]), ops, strict=True):
                if type(op) in _COMPARISONS:
                    yield node, Decision(a, _COMPARISONS[type(op)], b)
        case ast.Call(ast.Name("min" | "max"), [first, *others]):
            yield from ((node, Decision(first, operator.ge, other)) for other in others)
        case ast.If(ast.BinOp() as test) | ast.IfExp(ast.BinOp() as test):
            yield test, Decision(test, operator.ne, ast.copy_location(ast.Constant(0), test))
        case (
            ast.BinOp(a, ast.FloorDiv(), b)
            | ast.Call(ast.Name("divmod"), [a, b])
            | ast.Call(ast.Name("range"), [_, a, b])
        ):
            yield node, Decision(a, operator.floordiv, b)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [ast.BinOp(a, ast.Div(), b)]):
            if name in _ROUNDINGS:
                yield node, Decision(a, operator.floordiv, b)
