"""Checks that an in-place write reaches its target and, if that is a view, its base tensor."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.core.dense import DenseTensor
from paddle_ref.core.dtype import from_numpy
from paddle_ref.core.layout import Layout
from paddle_ref.core.storage import Storage
from paddle_ref.dispatch.events import KernelEvent, WriteEvent
from paddle_ref.dispatch.registry import OPS
from paddle_ref.tools.diff.sites import Site
from paddle_ref.tools.replay import Call, Checked, Kind, Verdict
from paddle_ref.tools.replay.calls import is_float, on_host, specified
from paddle_ref.tools.replay.comparison import Comparison
from paddle_ref.tools.replay.judge import identical

_RESHAPES = ("reshape", "flatten")  # these must copy a tensor that is not contiguous
_RECENT = 4  # each keeps a tensor alive on the card


class _View(NamedTuple):
    site: Site
    attrs: Mapping[str, Any]
    base: DenseTensor
    data: Any


class LostWrite(NamedTuple):
    """A write that did not arrive. ``checked.call`` created the target, and ``checked.expected`` is
    what was written to it.
    """

    site: Site | None  # of the call that is to blame: the view, or the result that was written
    checked: Checked


class Writes:
    def __init__(self) -> None:
        self._views: deque[_View] = deque(maxlen=_RECENT)
        self._whole: deque[DenseTensor] = deque(maxlen=_RECENT)  # results, so not strided
        self._last_site: Site | None = None
        self._last_results: list[Storage] = []

    def remember(self, site: Site, event: KernelEvent) -> None:
        results = [tensor for tensor in event.outputs if tensor]
        self._last_site, self._last_results = site, [tensor.storage for tensor in results]
        if not OPS[event.op].is_view:
            self._whole += results
        elif site.phase == "forward" and (base := event.inputs[0]) and self._is_view(event, base):
            self._views.append(_View(site, event.attrs, base, results[0].data))

    def _is_view(self, event: KernelEvent, base: DenseTensor) -> bool:
        """Whether the result is a view, or ought to be."""
        shares = any(result and result.storage is base.storage for result in event.outputs)
        if shares or event.op not in _RESHAPES:
            return True
        is_plain = not event.fallback and base.layout == Layout.ANY and base.shape != ()
        return is_plain and any(base is each for each in self._whole)

    def check(self, event: WriteEvent) -> LostWrite | None:
        """After a write, the target must hold exactly what was written."""
        target, source = event.target, event.source
        held = on_host(target)
        # A write within one storage has changed its own source.
        written = held if target.storage is source.storage else on_host(source)
        with np.errstate(all="ignore"):  # writing a master weight casts it to low precision
            written = np.broadcast_to(written.astype(held.dtype), held.shape)
        making = Call("assign", target.dtype, [held], {})
        view = next((each for each in self._views if each.data is target.data), None)
        if view:
            making = Call(view.site.op, view.base.dtype, [on_host(view.base)], view.attrs)
        if verdict := _difference(held, written, "the write was lost"):
            site = self._last_site if source.storage in self._last_results else None
            return LostWrite(site, Checked(verdict, making, [held], [written]))
        if view:
            seen = np.asarray(specified(making)[0])
            reason = "a write to this view did not reach the tensor that it views"
            if verdict := _difference(seen, written, reason):
                return LostWrite(view.site, Checked(verdict, making, [seen], [written]))
        return None


def _difference(got: np.ndarray, expected: np.ndarray, reason: str) -> Verdict | None:
    if identical(got, expected):
        return None
    with np.errstate(all="ignore"):
        copying = Call("assign", from_numpy(got.dtype), [expected], {})
        each = Comparison(copying, 0, got, expected, None)
        is_off = np.asarray(each.error > 0 if is_float(got) else got != expected)
        if not is_off.any():
            return None
        return each.worst(Kind.WRONG, is_off, reason)._replace(output="the target")
