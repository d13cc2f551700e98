"""Special rules for view ops, whose results share their input's memory."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from paddle_ref.core import flags
from paddle_ref.dispatch.hints import Hint
from paddle_ref.dispatch.registry import OPS, Op

# These keep the elements in their order, so they need no strides to share memory.
RESHAPES = ("reshape", "view_shape", "flatten", "squeeze", "unsqueeze")


def is_strided(op: Op, hint: Hint) -> bool:
    """Whether Paddle would use a strided kernel, which returns a view and copies nothing.

    Every device has these kernels, even if its kernel list does not name them.
    """
    forward = OPS.get(op.name.removesuffix("_grad"), op)
    return forward.is_view and not hint.in_predictor and bool(flags.get("FLAGS_use_stride_kernel"))


def gives_copies(op: Op, hint: Hint) -> bool:
    """Whether a view op such as a slice must return a copy, as it does without strided kernels.

    A predictor never writes in place, so it cannot tell a view from a copy, and needs no copy.
    """
    needs_strides = op.is_view and op.name.removesuffix("_grad") not in RESHAPES
    return needs_strides and not (is_strided(op, hint) or hint.inner or hint.in_predictor)


class StandIn(NamedTuple):
    """Another view that does the same work, and its attributes for each result."""

    op: str
    calls: Callable[[tuple[int, ...], Mapping[str, Any]], list[Any]]


def _rows(shape: tuple[int, ...], attrs: Mapping[str, Any]) -> list[Any]:
    whole = [slice(None)] * attrs["axis"]
    return [{"index": (*whole, position)} for position in range(shape[len(whole)])]


# A plug-in may lack these view ops. A fallback to the CPU would return copies instead of views, so
# another view op of the plug-in does the work.
STAND_INS = {
    "strided_slice": StandIn("slice", lambda shape, attrs: [attrs]),
    "view_shape": StandIn("reshape", lambda shape, attrs: [attrs]),
    "unbind": StandIn("slice", _rows),
}
