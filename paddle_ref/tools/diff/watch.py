"""The listener. The script runs on the device under test, and each call is replayed at once."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.events import Event, KernelEvent, StepEvent, WriteEvent, listen
from paddle_ref.eager.autograd import last_origin
from paddle_ref.tools.diff.failure import check_failure, unfinished_call
from paddle_ref.tools.diff.habits import Habits
from paddle_ref.tools.diff.nonfinite import Sightings
from paddle_ref.tools.diff.sites import Locator, Site
from paddle_ref.tools.diff.tally import Finding, Tally, as_json, finding, plain
from paddle_ref.tools.diff.writes import Writes
from paddle_ref.tools.replay import Checked, Kind, Verdict, check_call
from paddle_ref.tools.replay.calls import capture
from paddle_ref.tools.replay.judge import OVERFLOWS

FORMAT = 1
ENOUGH_PROOF = 3  # proving a call wrong takes many replays, so we limit it for each site


class Watcher:
    """``on_evidence`` is called at each NaN, and at the first finding at each site."""

    def __init__(self, place: Place, against: Place, folder: Path, source: str | None = None):
        self.place, self.against, self.steps = place, against, 0
        self.tallies: defaultdict[Site, Tally] = defaultdict(Tally)
        self.evidence: dict[Kind, tuple[Finding, Checked]] = {}  # the first call of each kind
        self.on_evidence: Callable[[], object] = lambda: None
        self._locator = Locator(folder, source)
        self._sightings, self._writes, self._habits = Sightings(), Writes(), Habits()
        # Gradients that overflowed. They do no harm if GradScaler then skips the step.
        self._overflows: dict[Site, tuple[Finding, Checked | None]] = {}
        self._lock, self._process = threading.RLock(), os.getpid()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with listen(self._hear):
            yield
        self._record_overflows()

    def _hear(self, event: Event) -> None:
        if os.getpid() != self._process:  # the findings of a forked child could not be reported
            return
        with self._lock:
            if isinstance(event, KernelEvent):
                self._on_call(event)
            elif isinstance(event, WriteEvent) and event.target.place.device == self.place.device:
                self._on_write(event)
            elif isinstance(event, StepEvent):
                self._record_overflows()
                self.steps += 1

    def _on_call(self, event: KernelEvent) -> None:
        site, step = self._locator.locate(event.op), self.steps + 1
        last_origin.set(site)
        self._writes.remember(site, event)
        checked = self._check(site, event)
        verdict, call, got, _ = checked
        sightings = len(self._sightings.found)
        self._sightings.look(site, step, call, got)
        if event.op == "check_finite_and_unscale" and got[1]:
            self._overflows.clear()
            self._sightings.step_is_skipped(step)
        if not verdict.differs:
            self.tallies[site].count(verdict)
            if len(self._sightings.found) > sightings:
                self.on_evidence()
            return
        found = finding(site, step, call.dtype.name, call.inputs, verdict, is_write=False)
        if verdict.reason == OVERFLOWS and site.phase == "backward":
            self._overflows.setdefault(site, (found, None if self._overflows else checked.copy()))
        else:
            self._record(found, checked)

    def _check(self, site: Site, event: KernelEvent) -> Checked:
        if event.key.place.device != self.place.device and not event.fallback:
            reason = f"it ran on {event.key.place.name}, not on this device"
        elif self.tallies[site].calls[Kind.WRONG] >= ENOUGH_PROOF:
            reason = "it was already found wrong"
        else:
            checked = check_call(event, self.against)
            agrees = checked.verdict.kind is Kind.AGREES
            if agrees and (fault := self._habits.fault(site, event, checked)):
                return checked._replace(verdict=Verdict(Kind.WRONG, fault), expected=[])
            return checked
        return Checked(Verdict(Kind.NOT_CHECKED, reason), *capture(event), [])

    def _on_write(self, event: WriteEvent) -> None:
        if lost := self._writes.check(event):
            site, target = lost.site or self._locator.locate("assign"), event.target
            step, verdict = self.steps + 1, lost.checked.verdict
            found = finding(site, step, target.dtype.name, [target], verdict, is_write=True)
            self._record(found, lost.checked)

    def ended_by(self, error: BaseException | None) -> None:
        """Name the kernel, if the run ended inside one of this device."""
        unfinished = unfinished_call(error)
        if not error or not unfinished or unfinished.choice.key.place.device != self.place.device:
            return
        if checked := check_failure(unfinished, error, self.against):
            verdict, call = checked.verdict, checked.call
            site = self._locator.locate(call.op, unfinished.frame, unfinished.work)
            step = self.steps + 1
            if verdict.differs:
                inputs = unfinished.inputs
                found = finding(site, step, call.dtype.name, inputs, verdict, is_write=False)
                self._record(found, checked)
            else:
                self.tallies[site].count(verdict)

    def _record(self, found: Finding, checked: Checked | None) -> None:
        kind, tally = found.verdict.kind, self.tallies[found.site]
        tally.count(found.verdict)
        is_new = tally.firsts.setdefault(kind, found) is found
        kept = self.evidence.get(kind)
        if checked and (kept is None or found.order < kept[0].order):
            self.evidence[kind] = found, checked.copy()
        if is_new:
            self.on_evidence()

    def _record_overflows(self) -> None:
        for found, checked in self._overflows.values():
            self._record(found, checked)
        self._overflows.clear()

    def findings(self) -> list[Finding]:
        """The earliest finding, and then the others with the most serious first."""
        found = [each for tally in self.tallies.values() for each in tally.firsts.values()]
        found.sort(key=lambda each: each.order)
        return found[:1] + sorted(found[1:], key=lambda each: each.verdict.gravity, reverse=True)

    def report(self, outcome: str) -> dict[str, Any]:
        with self._lock:  # a daemon thread of the script may still be at work
            findings = [as_json(each, self.tallies[each.site]) for each in self.findings()]
            calls = sum((tally.calls for tally in self.tallies.values()), Counter[Kind]())
            sites = [_summary(site, tally) for site, tally in self.tallies.items() if tally.calls]
        for each in [*findings, *self._sightings.found]:
            each["code"] = self._locator.code.get(each["source"]) or None
        backends = [BACKENDS[place.device] for place in (self.place, self.against)]
        return {
            "format": FORMAT,
            "device": self.place.name,
            "emulated": backends[0].emulated,
            "against": self.against.name,
            "against_emulated": backends[1].emulated,
            "outcome": outcome,
            "steps": self.steps,
            "calls": {str(kind): calls[kind] for kind in Kind},
            "first": findings[0] if findings else None,
            "others": findings[1:],
            "nonfinite": self._sightings.found,
            "caveats": list(dict.fromkeys(each for b in backends for each in b.caveats())),
            "ops": sites,
        }


def _summary(site: Site, tally: Tally) -> dict[str, Any]:
    return site._asdict() | {
        "kind": str([kind for kind in Kind if tally.calls[kind]][-1]),
        "error": plain(tally.error),
        "calls": tally.calls.total(),
        "not_checked": tally.calls[Kind.NOT_CHECKED],
        "why_not_checked": tally.why_not_checked,
    }
