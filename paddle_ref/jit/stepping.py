"""Noticing a decision on a size that has become a plain number, as in ``int(n) * 0.5 > 512``.

Such a number cannot report what is done with it. So the model's code is stepped through, as by a
debugger, and just before each decision we look at its two sides.
"""

import ast
import functools
import linecache
import numbers
import operator
import site
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from paddle_ref.jit.decisions import Decision, decisions_in
from paddle_ref.jit.peeking import Scope, Span, peek
from paddle_ref.jit.sizes import Witness, is_settled
from paddle_ref.jit.stack import is_check, is_users, syntax_of

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


@contextmanager
def reporting_decisions(witness: Witness) -> Iterator[None]:
    visits = Counter[Decision]()

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        code, caller = frame.f_code, frame.f_back
        file = code.co_filename
        spans, decisions = _plan(file, code) if _may_be_a_model(file) else ([], {})
        waiting = caller and caller.f_trace
        is_awaited = isinstance(waiting, _Stepper) and waiting.decisions
        if decisions or is_awaited:
            frame.f_trace = _Stepper(witness, visits, spans, decisions)  # 3.13 needs this first
            frame.f_trace_lines, frame.f_trace_opcodes = False, bool(decisions)
        return frame.f_trace

    before = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 has to know in advance
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


@dataclass
class _Stepper:
    """Python calls this before each instruction of one function, and when that returns."""

    witness: Witness
    visits: Counter[Decision]
    spans: list[Span]  # of each instruction
    decisions: dict[Span, list[Decision]]
    returned: dict[Span, Any] = field(default_factory=dict)

    def __call__(self, frame: FrameType, event: str, result: Any) -> Any:
        if event == "opcode":
            for decision in self.decisions.get(self._span(frame), ()):
                if not is_check(frame):
                    self.visits[decision] += 1
                    self._report(decision, frame)
        elif event == "return" and frame.f_back and isinstance(frame.f_back.f_trace, _Stepper):
            frame.f_back.f_trace._receive(frame.f_back, result)
        return self

    def _span(self, frame: FrameType) -> Span:
        return self.spans[frame.f_lasti // 2]

    def _receive(self, frame: FrameType, result: Any) -> None:
        if self.decisions:  # a tensor is not kept, since its memory would be
            is_kept = isinstance(result, numbers.Real | list | tuple | dict)
            self.returned[self._span(frame)] = result if is_kept else None

    def _report(self, decision: Decision, frame: FrameType) -> None:
        (left, op, right), scope = decision, Scope(frame, self.returned)
        a, b = peek(left, scope), 0 if op is operator.contains else peek(right, scope)
        if a is None or b is None:
            return
        site, visit = (frame.f_code, frame.f_lasti, right.col_offset), self.visits[decision]
        if op is operator.floordiv:
            self.witness.divided((site, visit), a, b)
        elif op is operator.contains or not _is_settled(decision, a, b):
            self.witness.compared(site, visit, a - b)


def _is_settled(decision: Decision, a: float, b: float) -> bool:
    left, op, right = decision
    if _may_be_a_size(left, a) and is_settled(op, b):
        return True
    return _may_be_a_size(right, b) and is_settled(lambda size, bound: op(bound, size), a)


def _may_be_a_size(node: ast.expr, value: float) -> bool:
    return value >= 1 and not isinstance(node, ast.BinOp | ast.Constant)


@functools.lru_cache(maxsize=4096)
def _plan(file: str, code: CodeType) -> tuple[list[Span], dict[Span, list[Decision]]]:
    """Code from two files can compare equal, so ``file`` is a part of the cache's key."""
    spans: list[Span] = list(code.co_positions())
    in_file = decisions_in(syntax_of(code))
    return spans, {span: in_file[span] for span in spans if span in in_file}


@functools.cache
def _may_be_a_model(file: str) -> bool:
    """Not a library such as logging, whose numbers vary for reasons of its own."""
    if file.startswith(_LIBRARIES):
        return is_users(file) and any("paddle" in line for line in linecache.getlines(file))
    return is_users(file)
