"""Tracing ``cond`` and ``while_loop``. Each branch and each loop body has its own scope."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paddle_ref.core.dtype import bool_
from paddle_ref.core.nests import flattened, mapped
from paddle_ref.eager.tensor import Tensor
from paddle_ref.jit.numbers import DTYPES, Traced, is_number, plain
from paddle_ref.jit.program import Depends, Kind, Scope, Unknown, Value


def cond(trace: Any, pred: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    condition, sides, blocks = _condition(trace, pred), [], []
    for function in (then, otherwise):
        with _inside(trace, _new_scope(trace)) as scope:
            nest = function()
            sides.append((nest, _values(trace, nest)))
            blocks.append(trace.program.block(scope, [], sides[-1][1]))
    (first, firsts), (second, seconds) = sides
    _require_alike(trace, "the two sides of cond return", first, second)
    kinds = [_joined(a.shape, b) for a, b in zip(firsts, seconds, strict=True)]
    results = trace.add("if", [condition], {}, lambda: kinds, tuple(blocks))
    return _holding(trace, first if _example(trace, pred) else second, results)


def while_loop(
    trace: Any, goes_on: Callable[[Any], Any], step: Callable[[Any], Any], state: Any
) -> Any:
    starts, pred, scope = _values(trace, state), goes_on(state), _new_scope(trace)
    condition, runs = _condition(trace, pred), _example(trace, pred)
    inputs = _loop_inputs(trace, scope, [value.shape for value in starts], starts)
    ends: list[list[Value]] = []
    argument = state
    # Run the loop on the example. We trace at least two iterations, and they must be the same.
    while runs or len(ends) < 2:
        with _inside(trace, scope):
            new = step(_holding(trace, argument, inputs))
            pred = goes_on(new)
            outputs = [_condition(trace, pred), *_values(trace, new)]
        _require_alike(trace, "the body of while_loop takes and returns", state, new)
        pairs = zip(inputs, outputs[1:], strict=True)
        shapes = [_joined(old.shape, value)[1] for old, value in pairs]
        if (wider := _loop_inputs(trace, scope, shapes, starts)) != inputs:
            inputs, ends = wider, []  # a size has changed, so it is dynamic
            continue
        if ends and outputs != ends[0]:
            trace.refuse("the body of while_loop runs other ops from one round to the next.")
        ends.append(outputs)
        if runs:
            state, runs = new, _example(trace, pred)
            argument = state if runs else argument
    block = trace.program.block(scope, inputs, ends[0])
    kinds = [_joined(a.shape, b) for a, b in zip(starts, inputs, strict=True)]
    results = trace.add("while", [condition, *starts], {}, lambda: kinds, (block,))
    return _holding(trace, state, results)


def _new_scope(trace: Any) -> Scope:
    return trace.scope.inner.setdefault(next(trace.turns), Scope(trace.scope))


@contextmanager
def _inside(trace: Any, scope: Scope) -> Iterator[Scope]:
    outer, turns = trace.scope, trace.turns
    trace.scope, trace.turns = scope, itertools.count()
    try:
        yield scope
    finally:
        trace.scope, trace.turns = outer, turns


def _loop_inputs(
    trace: Any, scope: Scope, shapes: Sequence[Any], starts: Sequence[Value]
) -> list[Value]:
    """The inputs of the loop body. A size that changes between iterations becomes unknown."""
    pairs = list(zip(shapes, starts, strict=True))
    kept = tuple(tuple(map(_is_same, shape, start.shape)) for shape, start in pairs)
    key = kept, *(start.name for start in starts)
    if key not in scope.results:
        kinds = [_joined(shape, start) for shape, start in pairs]
        scope.results[key] = [trace.program.declare(scope, kind) for kind in kinds]
    return scope.results[key]


def _is_same(a: Any, b: Any) -> bool:
    return a is b or a == b


def _joined(shape: Sequence[Any], other: Value) -> Kind:
    """Merge two shapes: an axis keeps its size only if it is the same in both."""
    pairs = zip(shape, other.shape, strict=True)
    sizes = tuple(a if _is_same(a, b) else Unknown(Depends.DATA) for a, b in pairs)
    return other.dtype, sizes, Depends.DATA


def _is_carried(leaf: Any) -> bool:
    return isinstance(leaf, Tensor) or is_number(leaf)


def _values(trace: Any, nest: Any) -> list[Value]:
    return [
        trace.bindings.read(trace, leaf)
        if isinstance(leaf, Tensor)
        else trace.scalar(leaf, DTYPES[leaf.__class__])
        for leaf in filter(_is_carried, flattened(nest))
    ]


def _holding(trace: Any, nest: Any, values: Sequence[Value]) -> Any:
    """Copy the tensors and numbers in ``nest``, and bind the copies to the graph's ``values``."""
    remaining = iter(values)

    def holder(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return Traced(trace, next(remaining), plain(leaf), frozenset())
        copy = trace.untraced(leaf.clone)
        trace.bindings.bind(trace, copy._dense, next(remaining))
        return copy

    return mapped(lambda leaf: holder(leaf) if _is_carried(leaf) else leaf, nest)


def _condition(trace: Any, pred: Any) -> Value:
    (value,) = _values(trace, pred if _is_carried(pred) else bool(pred))
    return trace.cast(value, bool_)


def _example(trace: Any, pred: Any) -> bool:
    return trace.untraced(bool, plain(pred))


def _require_alike(trace: Any, who: str, first: Any, second: Any) -> None:
    if (a := _described(first)) != (b := _described(second)):
        trace.refuse(f"{who} different things: {a} and {b}.")


def _described(nest: Any) -> Any:
    if isinstance(nest, list | tuple):
        return [_described(each) for each in nest]
    if isinstance(nest, dict):
        return {key: _described(each) for key, each in nest.items()}
    if isinstance(nest, Tensor):
        return f"{nest.ndim}-d {nest.dtype.name}"
    return nest.__class__.__name__ if is_number(nest) else nest
