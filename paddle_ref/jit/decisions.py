"""Where source code makes a decision on a number: it compares, divides or looks up."""

import ast
import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from paddle_ref.jit.peeking import Span, span_of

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
    op: Callable[[Any, Any], Any]  # a comparison, floordiv, or contains with the key at the left
    right: ast.expr


@functools.lru_cache(maxsize=32)
def decisions_in(tree: ast.AST) -> dict[Span, list[Decision]]:
    """By the expression that makes them. To ask a cache is no decision: it gives the same."""
    found: dict[Span, list[Decision]] = {}
    entries = [node for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    cached = {_entry(node.value, node.slice) for node in entries if isinstance(node.ctx, ast.Store)}
    for node in ast.walk(tree):
        for at, decision in itertools.chain(_arithmetic_of(node), _lookups_of(node, cached)):
            found.setdefault(span_of(at), []).append(decision)
    return found


def _entry(table: ast.expr, key: ast.expr) -> tuple[str, str]:
    return ast.unparse(table), ast.unparse(key)


def _lookups_of(node: ast.AST, cached: set[tuple[str, str]]) -> Iterator[tuple[ast.expr, Decision]]:
    match node:
        case ast.Compare(key, [ast.In() | ast.NotIn()], [ast.Tuple(e) | ast.List(e) | ast.Set(e)]):
            yield from ((node, Decision(key, operator.eq, element)) for element in e)
        case ast.Compare(key, [ast.In() | ast.NotIn()], [table]) | ast.Call(
            ast.Attribute(table, "get"), [key, *_]
        ) if _entry(table, key) not in cached:
            for part in key.elts if isinstance(key, ast.Tuple) else [key]:
                yield node, Decision(part, operator.contains, part)


def _arithmetic_of(node: ast.AST) -> Iterator[tuple[ast.expr, Decision]]:
    match node:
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
        case ast.BinOp(a, ast.RShift(), bits):
            divisor = ast.copy_location(ast.BinOp(ast.Constant(2), ast.Pow(), bits), bits)
            yield node, Decision(a, operator.floordiv, divisor)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [ast.BinOp(a, ast.Div(), b)]):
            if name in _ROUNDINGS:
                yield node, Decision(a, operator.floordiv, b)
