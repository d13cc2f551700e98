"""Exits: the points at which Python reads the plain value of something that is being traced.

From there on, the ops that run are right only for inputs that give the same value. So each such
exit is recorded. It later becomes a check in the exported model, or the export is refused.
"""

import re
from enum import Enum, auto
from typing import Any, NamedTuple

from paddle_ref.importing.origin import is_runtime
from paddle_ref.jit.numbers import Traced, is_live, plain
from paddle_ref.jit.program import Depends, Scope, Value
from paddle_ref.jit.stack import Line, asker, users_frame, users_line


class Way(Enum):
    CHECK = auto()  # one of our own functions checks its arguments
    CHOICE = auto()  # the user's `if`, `while` or `assert`
    NUMBER = auto()  # Python needs the number itself, as `range` does
    TEXT = auto()  # like NUMBER, but perhaps only to format a text that is printed


class Exit(NamedTuple):
    way: Way
    condition: Value
    answer: bool
    seen: frozenset[Any] | None  # the sizes that the answer comes from, or None for data
    scope: Scope
    line: Line
    site: Any  # tells apart several conditions on one source line
    problem: str  # a special error message, for when the export is refused


class Exits:
    """The exits of one run. To explore another branch, ``answers`` override the true answers."""

    def __init__(self, trace: Any, answers: dict[Any, bool]) -> None:
        self.trace, self.answers = trace, answers
        self.taken: dict[Any, Exit] = {}
        self.unread: dict[str, Exit] = {}
        self.unchecked: set[Line] = set()
        self.lookups: dict[Line, bool] = {}  # for each dict lookup, whether the dict is a cache

    def decide(self, condition: Traced) -> bool:
        is_ours = is_runtime(asker().f_code.co_filename)
        if not is_ours and condition.value.depends < Depends.DATA:
            self.trace.shadows.add(users_frame().f_globals, "min", "max")
        return self._leave(Way.CHECK if is_ours else Way.CHOICE, condition, condition)

    def require(self, condition: Any) -> None:
        if is_live(condition):
            self._leave(Way.CHECK, condition, condition)

    def pin(self, number: Any, *stand_ins: str, problem: str = "") -> Any:
        """Return the plain number, and record that the graph is valid only for this number.

        ``stand_ins`` names the functions, such as ``len``, that may have asked for it. They are
        replaced (see ``shadows``), so that the next run may not need the plain number.
        """
        if is_live(number):
            self.trace.shadows.add(users_frame().f_globals, *stand_ins)
            condition = number if type(number.example) is bool else number == number.example
            if is_live(condition):
                way = Way.TEXT if "print" in stand_ins else Way.NUMBER
                self._leave(way, number, condition, problem)
        return plain(number)

    def _leave(self, way: Way, number: Traced, condition: Traced, problem: str = "") -> bool:
        """Record that Python needs a traced value, and return the answer to ``condition``.

        Every exit passes through here. Each question is recorded once in each scope, with the
        source line of the comparison.
        """
        question = (way, number.value.name, id(self.trace.scope))
        asked = self.unread.pop(condition.value.name, None)
        if question not in self.taken:
            answer = self.answers.get(question, condition.example)
            exit = self._exit(way, number, condition.value, answer, problem)
            self.taken[question] = exit._replace(line=asked.line) if asked else exit
        return self.taken[question].answer

    def _exit(self, way: Way, number: Traced, condition: Value, answer: bool, problem: str) -> Exit:
        seen, frame = None if number.value.depends is Depends.DATA else number.seen, asker()
        site = frame.f_code, frame.f_lasti, answer
        return Exit(way, condition, answer, seen, self.trace.scope, users_line(), site, problem)

    def asked(self, condition: Traced) -> Traced:
        """Record a comparison until something reads it. If nothing does, it counts as an exit,
        because code such as ``is True`` can use it without our noticing.
        """
        value = condition.value
        self.unread[value.name] = self._exit(Way.NUMBER, condition, value, condition.example, "")
        return condition

    def placeholder(self, number: Traced) -> str:
        self.unread.pop(number.value.name, None)
        return f"<traced {type(number.example).__name__} {id(number):#x}>"

    def is_in_assert(self) -> bool:
        """An exported model cannot repeat NumPy's asserts. But if one passes, the values that it
        read affect nothing else.
        """
        if (line := users_line()) in self.answers:
            raise AssertionError
        self.unchecked.add(line)
        return line.text.startswith("assert ") and not re.search(";|:=", line.text)

    def forget_printed(self) -> None:
        printed = Way.TEXT, users_line()
        self.taken = {key: e for key, e in self.taken.items() if (e.way, e.line) != printed}

    def look_up(self) -> None:
        """Record that a traced number is used as a key. Such a key is never found in a dict. That
        is harmless only if the dict is a cache, which then computes the value again.
        """
        self.lookups.setdefault(users_line(), False)

    def meets_old_key(self) -> bool:
        """A dict is recognized as a cache if it has kept a key from the previous run."""
        if (line := users_line()) in self.lookups:
            self.lookups[line] = True
        return line in self.lookups
