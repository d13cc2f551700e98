"""Sizes beyond which something new happens: 512 for ``x[:, :512]``, and for ``n // 512``.

Below its bound, the cut size looks like the whole, and the quotient like a constant. So a model is
also traced beyond its bounds, and where that would cost too much, nothing is guessed.
"""

from collections.abc import Iterator, Sequence

from paddle_ref.jit.stack import Untraceable
from paddle_ref.jit.trace import Step, Trace

OPEN_END = 2**31 - 1  # beyond any axis, as Paddle writes an open end


def bounds_in(trace: Trace) -> list[int]:
    cuts = [end for step in trace.steps for _, end, size in _cuts(trace, step) if end > size]
    return [*cuts, *(int(divisor) for _, divisor in trace.divisions)]


def require_divisors_reached(traces: Sequence[Trace]) -> None:
    for key, (_, line) in traces[0].divisions.items():
        divisor = key[1]
        seen = {trace.divisions[key].dividend for trace in traces if key in trace.divisions}
        if len(seen) > 1 and len({number // divisor for number in seen}) == 1:
            raise Untraceable(
                line,
                f"a size is divided by {divisor:,} here, and the model cannot be traced at a size "
                "that large. Compute it with tensors from paddle.shape(x).",
            )


def unreached_cut(traces: Sequence[Trace], steps: Sequence[Step]) -> Untraceable | None:
    """The error for using a size later on, if this step cuts a dynamic axis that never reached."""
    each_trace = [list(_cuts(trace, step)) for trace, step in zip(traces, steps, strict=True)]
    for axis, end, _ in each_trace[0]:
        sizes = [size for cuts in each_trace for a, e, size in cuts if (a, e) == (axis, end)]
        if len(sizes) == len(traces) and min(sizes) < max(sizes) <= end:
            return Untraceable(
                steps[0].line,
                f"an axis is cut at {end:,} here, and the model cannot be traced at a size that "
                "large, so a later size may be the cut one or the whole. Cut the input before "
                "the model, or give the size in input_spec.",
            )
    return None


def _cuts(trace: Trace, step: Step) -> Iterator[tuple[int, int, int]]:
    """For each end of a slice: the axis, how far that end is from either side, and the size."""
    if step.op == "slice":
        parts = [part for part in step.attrs["index"] if part is not None]
        sizes = trace.values[step.inputs[0] or 0].shape
        for axis, (part, size) in enumerate(zip(parts, sizes, strict=False)):
            for end in [part.start, part.stop] if isinstance(part, slice) else []:
                if end and abs(int(end)) < OPEN_END:
                    yield axis, abs(int(end)), size
