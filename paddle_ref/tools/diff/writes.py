"""Checking that a write arrives: in its target, and in the tensor of which that is a view."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.events import KernelEvent, WriteEvent
from paddle_ref.dispatch.registry import OPS
from paddle_ref.tools.diff.sites import Site
from paddle_ref.tools.replay import Call, Verdict, check_write
from paddle_ref.tools.replay.calls import on_host, specified
from paddle_ref.tools.replay.check import compare_copies

_ALWAYS_VIEWS = ("slice", "transpose", "squeeze", "unsqueeze")  # a reshape may have to copy
_RECENT = 4  # each keeps a tensor alive on the card


class _View(NamedTuple):
    site: Site
    attrs: Mapping[str, Any]
    base: DenseTensor
    data: Any


class Writes:
    def __init__(self) -> None:
        self._views: deque[_View] = deque(maxlen=_RECENT)
        self._last_site: Site | None = None
        self._last_results: list[Storage] = []

    def remember(self, site: Site, event: KernelEvent) -> None:
        self._last_site = site
        self._last_results = [tensor.storage for tensor in event.outputs if tensor]
        if OPS[event.op].is_view and (base := event.inputs[0]) and (view := event.outputs[0]):
            is_view = view.storage is base.storage or event.op in _ALWAYS_VIEWS
            if is_view and site.phase == "forward":
                self._views.append(_View(site, event.attrs, base, view.data))

    def check(self, event: WriteEvent) -> tuple[Verdict, Site | None]:
        """The verdict, and the call that is to blame: the one whose result was to be written."""
        verdict = check_write(event)
        view = next((each for each in self._views if each.data is event.target.data), None)
        if view and not verdict.differs:
            (seen,) = specified(
                Call(view.site.op, view.base.dtype, [on_host(view.base)], view.attrs)
            )
            assert seen is not None
            reason = "a write to this view did not reach the tensor that it views"
            return compare_copies(seen, on_host(event.target), reason), view.site
        return verdict, self._last_site if event.source.storage in self._last_results else None
