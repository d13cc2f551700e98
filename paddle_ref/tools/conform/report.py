"""The results as text, as JSON and as JUnit XML."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from paddle_ref.core.layout import Layout
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.backend import Backend
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.inference.formats.files import printable
from paddle_ref.tools.conform.memory import MEMORY_CHECKS
from paddle_ref.tools.conform.results import Result, Status, Subject
from paddle_ref.tools.replay import describe_tolerances
from paddle_ref.tools.replay.tolerances import NOISE, ROUNDED_NOISE
from paddle_ref.tools.tables import counted, table

SHOWN = 3  # failing calls of one subject in the text; the JSON has them all


@dataclass
class Report:
    place: Place
    results: Sequence[Result]

    @property
    def backend(self) -> Backend:
        return BACKENDS[self.place.device]

    @property
    def title(self) -> str:
        return self.place.name + (" (emulated)" if self.backend.emulated else "")

    def having(self, status: Status) -> list[Result]:
        return [result for result in self.results if result.status is status]

    @property
    def checked_nothing(self) -> bool:
        """Memory alone does not count, unless nothing else was asked for."""
        kernels = [r for r in self.results if r.subject.op not in MEMORY_CHECKS]
        return not any(r.status in (Status.PASSED, Status.FAILED) for r in kernels or self.results)

    @property
    def is_fine(self) -> bool:
        return not self.checked_nothing and not self.having(Status.FAILED)

    def known_differences(self) -> list[dict[str, Any]]:
        """All that the back end lists, and how many calls each has excused."""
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
        "summary": {s.replace(" ", "_"): len(report.having(s)) for s in Status},
        "tolerances": NOISE | {"int16 or tf32 arithmetic": ROUNDED_NOISE, "integers and bool": 0},
        "caveats": report.backend.caveats(),
        "known_differences": report.known_differences(),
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
        "tests": len(report.results) + report.checked_nothing,
        "failures": len(report.having(Status.FAILED)) + report.checked_nothing,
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
    if report.checked_nothing:  # a CI system that reads only this file must not show green
        test = ElementTree.SubElement(suite, "testcase", classname="conform", name="any kernel")
        ElementTree.SubElement(test, "failure", message="Nothing was checked.")
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True)


def as_text(report: Report) -> str:
    """The summary comes last, where a terminal leaves it in view, with the failures above it."""
    parts = [
        f"{report.title} against the specification",
        describe_tolerances(),
        *_left_out(report),
        *(
            f"Known difference of {', '.join(known['ops'])}, in {counted(known['calls'], 'call')}: "
            + known["explanation"]
            for known in report.known_differences()
        ),
        *report.backend.caveats(),
        *map(_failure, report.having(Status.FAILED)),
        _summary(report),
    ]
    return "\n".join(map(printable, "\n\n".join(parts).split("\n")))


def _left_out(report: Report) -> Iterator[str]:
    """For each reason, the kernels that it keeps from being checked, in whole or in part."""
    if report.place == CPU:
        yield "The cpu's other kernels are the specification itself."
    if fallen := report.having(Status.FELL_BACK):
        present = {r.subject.op for r in report.results if r.status is not Status.FELL_BACK}
        absent = dict.fromkeys(r.subject.op for r in fallen if r.subject.op not in present)
        if absent:
            yield f"Fell back in every dtype: {', '.join(absent)}"
    dtypes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for result in report.having(Status.NOT_CHECKED):
        dtypes[_name(result.subject), str(result.reason)].append(result.subject.dtype.name)
    if dtypes:
        rows = [[name, ", ".join(names), printable(why)] for (name, why), names in dtypes.items()]
        yield table(["not checked", "dtypes", "why"], rows)


def _failure(result: Result) -> str:
    count = len(result.failures)
    lines = [
        f"FAILED {_name(result.subject)} {result.subject.dtype.name}, "
        f"in {count:,} of {counted(count + result.passed, 'call')}"
    ]
    for case, problem in result.failures[:SHOWN]:
        lines += [f"  {case}", f"    {printable(problem)}"]
    return "\n".join(lines)


def _summary(report: Report) -> str:
    counts = ", ".join(f"{len(report.having(status)):,} {status}" for status in Status)
    calls = sum(result.passed + len(result.failures) for result in report.results)
    unchecked = sum(r.unchecked.total() for r in report.having(Status.PASSED))
    lines = [f"{counted(calls, 'call')} compared."] if calls else []
    if unchecked:
        lines[0] += f" Kernels that passed had {unchecked:,} more that could not be."
    lines += ["Nothing was checked."] if report.checked_nothing else []
    return "\n".join([*lines, f"By kernel and dtype: {counts}"])


def _name(subject: Subject) -> str:
    """The library and the layout are named only where they are not the usual ones."""
    unusual = [part for part in subject[2:] if part not in ("plain", Layout.ANY, Layout.NCHW)]
    return f"{subject.op} ({', '.join(map(str, unusual))})" if unusual else subject.op
