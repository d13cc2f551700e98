"""The results as text, as JSON and as JUnit XML."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from paddle_ref.core.errors import printable
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Backend
from paddle_ref.dispatch.devices import BACKENDS, titled
from paddle_ref.tools.conform.memory import MEMORY_CHECKS
from paddle_ref.tools.conform.results import NOT_REACHED, Result, Status, Subject
from paddle_ref.tools.replay import describe_tolerances
from paddle_ref.tools.replay.tolerances import NOISE, ROUNDED_NOISE
from paddle_ref.tools.tables import counted, table

SHOWN = 3  # the text shows this many failing calls of a subject; the JSON has them all


@dataclass
class Report:
    place: Place
    results: Sequence[Result]
    stopped: str | None = None  # why the check ended early

    @property
    def backend(self) -> Backend:
        return BACKENDS[self.place.device]

    @property
    def title(self) -> str:
        return titled(self.place)

    def having(self, status: Status) -> list[Result]:
        return [result for result in self.results if result.status is status]

    def by_op(self) -> dict[str, Status]:
        """The outcome for each op. It fails if any dtype fails, and else passes if any passes."""
        order = [Status.FELL_BACK, Status.NOT_CHECKED, Status.PASSED, Status.FAILED]
        ranked = sorted(self.results, key=lambda result: order.index(result.status))
        return dict(sorted({result.subject.op: result.status for result in ranked}.items()))

    @property
    def checked_nothing(self) -> bool:
        """Whether no kernel was checked. Memory checks count only if the user asked for nothing
        else.
        """
        kernels = [r for r in self.results if r.subject.op not in MEMORY_CHECKS]
        return not any(r.status in (Status.PASSED, Status.FAILED) for r in kernels or self.results)

    @property
    def is_fine(self) -> bool:
        return not self.incomplete and not self.having(Status.FAILED)

    @property
    def incomplete(self) -> str | None:
        if self.stopped:
            return f"The check is incomplete. {self.stopped}"
        return "Nothing was checked." if self.checked_nothing else None

    def known_differences(self) -> list[dict[str, Any]]:
        """The back end's known differences, each with the number of calls that matched it."""
        seen = sum((result.known_differences for result in self.results), Counter[str]())
        return [
            {"ops": list(ops), "explanation": explanation, "calls": seen[explanation]}
            for ops, explanation, _ in self.backend.known_differences()
        ]


def as_json(report: Report) -> dict[str, Any]:
    return {
        "format": 1,
        "device": report.place.name,
        "emulated": report.backend.emulated,
        "ok": report.is_fine,
        "stopped": report.stopped,
        "summary": {s.replace(" ", "_"): len(report.having(s)) for s in Status},
        "tolerances": NOISE | {"int16 or tf32 arithmetic": ROUNDED_NOISE, "integers and bool": 0},
        "caveats": report.backend.caveats(),
        "known_differences": report.known_differences(),
        "ops": report.by_op(),
        "kernels": [
            {
                "op": result.subject.op,
                "dtype": result.subject.dtype.name,
                "library": result.subject.library,
                "layout": result.subject.layout,
                "status": result.status,
                "reason": result.reason,
                "passed_calls": result.passed,
                "largest_error": min(result.largest_error, 1e300),  # JSON has no infinity
                "failures": [failure._asdict() for failure in result.failures],
                "unchecked_calls": result.unchecked,
                "known_differences": result.known_differences,
            }
            for result in report.results
        ],
    }


def as_junit(report: Report) -> str:
    counts = {
        "tests": len(report.results) + bool(report.incomplete),
        "failures": len(report.having(Status.FAILED)) + bool(report.incomplete),
        "errors": 0,
        "skipped": len(report.having(Status.FELL_BACK) + report.having(Status.NOT_CHECKED)),
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {k: str(n) for k, n in counts.items()})
    suite.set("name", f"conform on {report.title}")
    for result in report.results:
        name = f"{_name(result.subject)} {result.subject.dtype.name}"
        test = ElementTree.SubElement(suite, "testcase", classname=result.subject.op, name=name)
        reason = printable(result.reason or "")
        if result.status is Status.FAILED:
            lines = [printable(f"{case}: {problem}") for case, problem in result.failures]
            ElementTree.SubElement(test, "failure", message=reason).text = "\n".join(lines)
        elif result.status is not Status.PASSED:
            ElementTree.SubElement(test, "skipped", message=f"{result.status}: {reason}")
    if report.incomplete:  # a CI system that reads only this file must not show green
        test = ElementTree.SubElement(suite, "testcase", classname="conform", name="any kernel")
        ElementTree.SubElement(test, "failure", message=printable(report.incomplete))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True)


def as_text(report: Report) -> str:
    """The report as text. The summary comes last, so that it stays visible in a terminal."""
    parts = [
        f"{report.title} against the specification",
        describe_tolerances(),
        *_left_out(report),
        *(
            f"Known difference of {', '.join(known['ops'])}, in {counted(known['calls'], 'call')}: "
            + known["explanation"]
            for known in report.known_differences()
            if known["calls"]
        ),
        *report.backend.caveats(),
        *map(_failure, report.having(Status.FAILED)),
        _summary(report),
    ]
    return "\n".join(map(printable, "\n\n".join(parts).split("\n")))


def _left_out(report: Report) -> Iterator[str]:
    """The JSON also lists each single dtype that falls back."""
    if report.place == CPU:
        yield "The cpu's other kernels are the specification itself."
    if absent := [op for op, status in report.by_op().items() if status is Status.FELL_BACK]:
        yield textwrap.fill(f"Fell back in every dtype: {', '.join(absent)}", 100)
    unchecked: dict[str, list[Result]] = defaultdict(list)
    for result in report.having(Status.NOT_CHECKED):
        if result.reason != NOT_REACHED:
            unchecked[_name(result.subject)].append(result)
    rows = [
        [name, " ".join(r.subject.dtype.name for r in results), printable(str(results[0].reason))]
        for name, results in unchecked.items()
    ]
    if rows:
        yield table(["not checked", "dtypes", "why, for the first of them"], rows)


def _failure(result: Result) -> str:
    count, total = len(result.failures), len(result.failures) + result.passed
    share = f", in {count:,} of {total:,} calls" if total > 1 else ""
    lines = [f"FAILED {_name(result.subject)} {result.subject.dtype.name}{share}"]
    for case, problem in result.failures[:SHOWN]:
        lines += [f"  {case}", f"    {printable(problem)}"]
    return "\n".join(lines)


def _summary(report: Report) -> str:
    tallies = {
        "kernels": Counter(report.by_op().values()),
        "kernels by dtype": Counter(result.status for result in report.results),
    }
    rows = [[name, *(tally[status] for status in Status)] for name, tally in tallies.items()]
    calls = sum(result.passed + len(result.failures) for result in report.results)
    closing = f"{counted(calls, 'call')} compared."
    if unchecked := sum(result.unchecked.total() for result in report.having(Status.PASSED)):
        closing += f" Of kernels that passed, {counted(unchecked, 'call')} could not be."
    if report.incomplete:
        closing = f"{closing} {report.incomplete}" if report.stopped else report.incomplete
    return f"{table(['', *Status], rows)}\n{closing}"


def _name(subject: Subject) -> str:
    """The library and the layout are named only where they are not the usual ones."""
    unusual = [part for part in subject[2:] if part not in ("plain", Layout.ANY, Layout.NCHW)]
    return f"{subject.op} ({', '.join(map(str, unusual))})" if unusual else subject.op
