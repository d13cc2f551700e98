"""What is special about the ops whose results look at their input's memory."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from paddle_ref.core import flags
from paddle_ref.dispatch.hints import Hint
from paddle_ref.dispatch.registry import OPS, Op

# These keep the elements in their order, so they need no strides to share memory.
RESHAPES = ("reshape", "view_shape", "flatten", "squeeze", "unsqueeze")


def is_strided(op: Op, hint: Hint) -> bool:
    """Whether Paddle takes a strided kernel. Every device has those, whatever its list says."""
    forward = OPS.get(op.name.removesuffix("_grad"), op)
    return forward.is_view and not hint.in_predictor and bool(flags.get("FLAGS_use_stride_kernel"))


def gives_copies(op: Op, hint: Hint) -> bool:
    """Without strided kernels, a slice is a copy. A predictor writes nothing, so cannot tell."""
    needs_strides = op.is_view and op.name.removesuffix("_grad") not in RESHAPES
    return needs_strides and not (is_strided(op, hint) or hint.inner or hint.in_predictor)


class StandIn(NamedTuple):
    """Another view that does the same work, and its attributes for each result."""

    op: str
    calls: Callable[[tuple[int, ...], Mapping[str, Any]], list[Any]]


def _rows(shape: tuple[int, ...], attrs: Mapping[str, Any]) -> list[Any]:
    whole = [slice(None)] * attrs["axis"]
    return [{"index": (*whole, position)} for position in range(shape[len(whole)])]


# A plug-in need not have these views. On the CPU they would become copies, so it uses its others.
STAND_INS = {
    "strided_slice": StandIn("slice", lambda shape, attrs: [attrs]),
    "view_shape": StandIn("reshape", lambda shape, attrs: [attrs]),
    "unbind": StandIn("slice", _rows),
}
