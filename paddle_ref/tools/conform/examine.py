"""Checks one subject (a kernel in one dtype) with all the calls that were recorded for it."""

from collections.abc import Callable, Iterator, Set

from paddle_ref.core.dtype import DType, from_numpy
from paddle_ref.core.layout import Layout
from paddle_ref.core.place import Place
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.tools.conform.memory import MEMORY_CHECKS, SHAPES, sample
from paddle_ref.tools.conform.recording import Example, examples
from paddle_ref.tools.conform.results import Failure, Result, Subject
from paddle_ref.tools.conform.trials import Trial, wrong
from paddle_ref.tools.replay import Kind, Verdict
from paddle_ref.tools.replay.check import unless_known
from paddle_ref.tools.replay.verdict import AGREES

Broken = Set[tuple[str, DType]]  # the subjects that have failed so far
Announce = Callable[[str], None]


def examine(place: Place, subject: Subject, broken: Broken, announce: Announce) -> Result:
    """Check a subject. Each call is announced before it is made, so that we know which call
    crashed.
    """
    result = Result(subject)
    verdicts = _of_memory if subject.op in MEMORY_CHECKS else _of_kernel
    for case, verdict in verdicts(place, subject, broken, announce):
        if verdict.kind is Kind.WRONG:
            result.failures.append(Failure(case, _described(verdict)))
        elif verdict.kind is Kind.KNOWN:
            result.known_differences[verdict.reason] += 1
        elif verdict.kind is Kind.NOT_CHECKED:
            result.unchecked[verdict.reason] += 1
        else:
            result.passed += 1
            if verdict.kind is Kind.AGREES:
                result.largest_error = max(result.largest_error, verdict.error)
    return result


def _of_memory(
    place: Place, subject: Subject, broken: Broken, announce: Announce
) -> Iterator[tuple[str, Verdict]]:
    needs = {"copy": [], "write": ["copy"], "write_views": ["copy", "write", "transpose", "slice"]}
    for shape in SHAPES:
        announce(case := f"a tensor of shape {list(shape)}")
        if faulty := _first_broken(needs[subject.op], {subject.dtype}, broken):
            yield case, Verdict(Kind.NOT_CHECKED, f"it rests on {faulty}, which failed")
            continue
        problems = MEMORY_CHECKS[subject.op](sample(shape, subject.dtype), place)
        yield case, _gravest(map(wrong, problems))


def _of_kernel(
    place: Place, subject: Subject, broken: Broken, announce: Announce
) -> Iterator[tuple[str, Verdict]]:
    for example in _in_layout(examples(subject.op, subject.dtype), subject.layout):
        call = example.call
        dtypes = {call.dtype, *(from_numpy(a.dtype) for a in call.inputs if a is not None)}
        if faulty := _first_broken(["copy"], dtypes, broken):
            yield example.case, Verdict(Kind.NOT_CHECKED, f"it rests on {faulty}, which failed")
            continue
        trial = Trial(place, subject, example)
        ways = {"": trial.as_it_is}
        if call.inputs and not _first_broken(["transpose", "slice"], dtypes, broken):
            ways[", with views as inputs"] = trial.on_views
        if call.inputs and not _first_broken(["write"], dtypes, broken):
            ways[", after a write to its inputs"] = trial.after_a_write
        verdict = AGREES
        for suffix, way in ways.items():
            announce(case := example.case + suffix)
            verdict = max(verdict, _gravest(way()), key=lambda each: each.gravity)
            if verdict.kind in (Kind.WRONG, Kind.NOT_CHECKED):
                break
        yield case, unless_known(verdict, call, [BACKENDS[place.device]])


def _in_layout(found: list[Example], layout: Layout) -> Iterator[Example]:
    """Adapt a call to the kernel's layout. For example, an ``add`` kernel that has an image layout
    is tested only with calls that add images.
    """
    for each in found:
        if layout == Layout.ANY or any(each.images):
            yield each
        elif all(array is not None and array.ndim == 4 for array in each.call.inputs):
            yield each._replace(images=(True,) * len(each.images))


def _first_broken(ops: list[str], dtypes: Set[DType], broken: Broken) -> str | None:
    faulty = sorted(f"{op} of {d.name}" for op in ops for d in dtypes if (op, d) in broken)
    return next(iter(faulty), None)


def _gravest(verdicts: Iterator[Verdict]) -> Verdict:
    gravest = AGREES
    try:
        for verdict in verdicts:
            gravest = max(gravest, verdict, key=lambda each: each.gravity)
            if verdict.kind is Kind.WRONG:
                break
    except Refused as refusal:
        return Verdict(Kind.NOT_CHECKED, str(refusal))
    except Exception as error:  # whatever a kernel raises is a finding
        return wrong(f"it raises {type(error).__name__}: {error}")
    return gravest


def _described(verdict: Verdict) -> str:
    if verdict.index is None:
        return f"{verdict.output}: {verdict.reason}" if verdict.output else verdict.reason
    return (
        f"{verdict.output}{list(verdict.index) or ''} is {verdict.got:.9g}, "
        f"not {verdict.expected:.9g} ({verdict.elements:,} of {verdict.size:,} elements differ)"
    )
