"""Lists a device's subjects (its kernels in each dtype), and decides the order of the checks."""

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from paddle_ref.core.dtype import ALL_DTYPES, DType
from paddle_ref.core.place import CPU, Place
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.registry import KERNELS, LIBRARIES, OPS
from paddle_ref.tools.conform.examine import Broken
from paddle_ref.tools.conform.results import Result, Status, Subject
from paddle_ref.tools.replay.calls import specification

# The foundations: other checks depend on these, so they are checked first, in this order. Otherwise
# one fault here would look like a fault in every kernel.
FOUNDATIONS = ("copy", "write", "transpose", "slice", "write_views")


class Plan:
    """The ``subjects`` must be run. The ``settled`` results follow from the kernel list alone."""

    def __init__(
        self, place: Place, patterns: Sequence[str] = (), dtypes: Sequence[DType] = ()
    ) -> None:
        self.patterns, self.dtypes = patterns or ["*"], dtypes or ALL_DTYPES
        listed = [result for op in sorted(KERNELS) for result in _listed(place, op)]
        self.settled = [r for r in listed if _is_settled(r) and self.wants(r.subject)]
        claimed = [result.subject for result in listed if not _is_settled(result)]
        held = [] if place == CPU else [d for d in ALL_DTYPES if d in {s.dtype for s in claimed}]
        foundations = [
            subject
            for op in FOUNDATIONS
            for subject in (claimed if op in OPS else [Subject(op, dtype) for dtype in held])
            if subject.op == op
        ]
        kernels = [s for s in claimed if s.op not in FOUNDATIONS and self.wants(s)]
        # A float kernel may take index tensors, so it also needs the foundations in these dtypes.
        used = {s.dtype.name for s in [*kernels, *filter(self.wants, foundations)]}
        used |= {"int64"} if used else set()
        self.subjects = [s for s in foundations if s.dtype.name in used] + kernels

    def wants(self, subject: Subject) -> bool:
        is_named = any(fnmatchcase(subject.op, pattern) for pattern in self.patterns)
        return is_named and subject.dtype in self.dtypes

    def carry_out(self, examine: Callable[[Subject, Broken], Result]) -> list[Result]:
        """Run the checks. A foundation that the user did not select is reported only if
        it fails.
        """
        results = list(self.settled)
        broken: set[tuple[str, DType]] = set()
        hung: set[str] = set()
        for subject in self.subjects:
            result = Result(subject)
            if subject.op in hung:  # it would probably hang in this dtype too, and waiting is slow
                result.unchecked["it hung in another dtype"] += 1
            else:
                result = examine(subject, broken)
            if result.hung:
                hung.add(subject.op)
            if result.status is Status.FAILED or subject.op in hung:
                broken.add((subject.op, subject.dtype))
            if result.status is Status.FAILED or self.wants(subject):
                results.append(result)
        return sorted(results, key=lambda r: (r.subject.op, ALL_DTYPES.index(r.subject.dtype)))


def _is_settled(result: Result) -> bool:
    return bool(result.fallback or result.unchecked)


def _listed(place: Place, op: str) -> Iterator[Result]:
    """The subjects of a device. On the cpu, these are all kernels except the specification."""
    backend = BACKENDS[place.device]
    for dtype in ALL_DTYPES:
        reference = specification(op, dtype)
        kernels = [
            kernel
            for kernel in backend.kernels(op)
            if dtype in kernel.dtypes and (place != CPU or kernel is not reference)
        ]
        if refusal := backend.refusal(op, dtype):
            kernels = []
        if reference and not kernels and place != CPU:
            yield Result(Subject(op, dtype), fallback=refusal or f"no kernel on {backend.name}")
        for subject in dict.fromkeys(Subject(op, dtype, k.library, k.layout) for k in kernels):
            result = Result(subject)
            if reference is None:
                result.unchecked[f"the specification has no {dtype.name} kernel"] += 1
            elif absence := LIBRARIES[subject.library]():
                result.unchecked[absence] += 1
            yield result
