"""Decides what to do with each exit (see ``exits``): add a check, refuse, or do nothing.

Take ``if x.shape[0] > 4``. We could always add a check that rejects inputs which go the other way.
But a model that rejects half of its inputs is of little use. So we also trace the other branch. If
the model then raises, the condition was an assert, and it becomes a check. If the model returns the
same values, the condition does not matter. Otherwise it is a real branch, and the export is
refused.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from paddle_ref.core.dtype import bool_
from paddle_ref.inference.graph import Node
from paddle_ref.jit.elements import HOST
from paddle_ref.jit.exits import Exit, Way
from paddle_ref.jit.stack import Untraceable
from paddle_ref.jit.trace import Trace

MOST_DETOURS = 32  # extra traces of other branches. After that, each choice becomes a check
FLOW = "which ops run depends on the size of an input here"
_USE_COND = "Write paddle.static.nn.cond({}, lambda: ..., lambda: ...)"
_USE_LOOP = "Write paddle.static.nn.while_loop(lambda ...: {}, body, loop_vars)"


class Decisions:
    """Compares the traces ``first`` and ``second``, which ran at different input sizes.

    ``retrace`` runs the model again on the inputs of ``first``, with other answers to its exits.
    """

    def __init__(self, first: Trace, second: Trace, retrace: Callable[[Any], Trace]) -> None:
        self.first, self.second, self.retrace = first, second, retrace
        self.asserts: set[Any] = set()
        self.detours = 0

    def write_checks(self) -> None:
        _require_caches(self.second)
        for line in sorted(self.first.exits.unchecked):
            if not isinstance(self.retrace({line: False}).error, AssertionError):
                raise Untraceable(line, HOST)
            warnings.warn(
                f"jit.save: {line}: this assert uses NumPy, so the file lacks it.", stacklevel=5
            )
        for path in list(self._stopped(self.first, 0, [])):
            self._write_check(path)

    def _stopped(self, trace: Trace, start: int, path: list[Exit]) -> Iterator[list[Exit]]:
        """Yield each sequence of answers for which the exported model must stop with an error."""
        exits = list(trace.exits.taken.items())
        for position, (name, exit) in enumerate(exits[start:], start + 1):
            other_way = exit._replace(answer=not exit.answer)
            is_number = exit.way in (Way.NUMBER, Way.TEXT)
            if is_number and not self._is_steady(name, exit) and not trace.error:
                raise _refusal(exit)
            if self._is_open(name, exit):
                answers = {name: each.answer for name, each in exits[:position]}
                other = self._detour(answers | {name: other_way.answer}, exit)
                choices = [e for e in other.exits.taken.values() if e.way is Way.CHOICE]
                if not other.error or choices[-1].condition is not exit.condition:
                    self.detours += 1
                    yield from self._stopped(other, position, [*path, other_way])
                    path = [*path, exit]
                    continue
                self.asserts.add(exit.site)
            yield [*path, other_way]
        if trace.error:
            yield path

    def _is_steady(self, name: Any, exit: Exit) -> bool:
        """Whether the exit depends only on sizes that were equal in both runs. Such sizes are
        probably constant, although no shape rule proves it.
        """
        twin = self.second.exits.taken.get(name)
        return exit.seen is not None and exit.seen == (twin.seen if twin else frozenset())

    def _is_open(self, name: Any, exit: Exit) -> bool:
        is_new = exit.site not in self.asserts and self.detours < MOST_DETOURS
        return exit.way is Way.CHOICE and is_new and not self._is_steady(name, exit)

    def _detour(self, answers: dict[Any, bool], exit: Exit) -> Trace:
        other = self.retrace(answers)
        differs = not other.error and other.outputs != self.first.outputs
        if other.fault or other.failed_op or differs or not other.exits.taken:
            raise _refusal(exit)
        if not other.error:
            _require_caches(other)
        return other

    def _write_check(self, path: list[Exit]) -> None:
        """Add a check that rejects an input only if it gives all the answers in ``path``."""
        trace, last = self.first, path[-1]
        trace.scope, passes = last.scope, None
        for exit in (each for each in path if last.scope.sees(each.scope)):
            value = exit.condition
            differs = trace.emit("logical_not", [value], bool_) if exit.answer else value
            passes = trace.emit("logical_or", [passes, differs], bool_) if passes else differs
        assert passes
        message = f"{last.line}: {last.line.text}"
        if all(check.inputs != (passes.name,) for check in last.scope.checks):
            last.scope.checks.append(Node("assert", (passes.name,), (), {"message": message}))


def _require_caches(trace: Trace) -> None:
    for line, is_cache in trace.exits.lookups.items():
        if not is_cache:
            raise Untraceable(line, f"{FLOW}, since it is looked up in a dict or a set.")


def _refusal(exit: Exit) -> Untraceable:
    text = exit.line.text
    test = re.search(r"\bif (.+?) else\b", text) or re.match(r"(?:(?:el)?if|while) (.+):", text)
    remedy = (_USE_LOOP if text.startswith(("while", "for")) else _USE_COND).format(
        test[1] if test else "condition"
    )
    if exit.problem:
        problem = exit.problem
    elif exit.way is Way.CHOICE and exit.seen is None:
        problem = f"the host reads the values of a tensor here, to choose the next ops. {remedy}."
    elif exit.way is Way.CHOICE:
        problem = f"{FLOW}. {remedy}, or give the size in input_spec."
    elif exit.seen is None:
        problem = HOST
    else:
        problem = (
            f"{FLOW}, since Python needs it as a plain number. Compute with operators and tensors, "
            "loop with paddle.static.nn.while_loop, or give the size in input_spec."
        )
    return Untraceable(exit.line, problem)
