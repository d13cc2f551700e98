"""Viterbi decoding: the best path through per-step tag scores. No card has this kernel."""

from typing import Any

import numpy as np

from paddle_ref.core import checks
from paddle_ref.core.dtype import float32, float64
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.kernels.define import Array, kernel
from paddle_ref.kernels.indexing import first_outside
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import UNKNOWN


@kernel([float32, float64], as_is=("lengths",), outputs=("scores", "paths"))
def viterbi_decode(
    potentials: Array, transitions: Array, lengths: Array, *, include_bos_eos_tag: bool
) -> tuple[Array, Array]:
    """``transitions[a, b]`` scores tag ``b`` after tag ``a``. Paths are padded with zeros."""
    batch, steps, tags = potentials.shape
    if (bad := first_outside(lengths, 0, steps + 1)) is not None:
        raise InvalidArgument(f"viterbi_decode: length {bad} is not between 0 and {steps} steps.")
    # With these tags, Paddle reads the last row as start scores, and the one before as stop scores.
    start, stop = transitions[[-1, -2]] if include_bos_eos_tag else np.zeros((2, tags))

    scores = np.zeros(batch, potentials.dtype)
    paths = np.zeros((batch, lengths.max(initial=0)), np.int64)
    for row in np.flatnonzero(lengths):
        best, came_from = potentials[row, 0] + start, []
        for step in range(1, lengths[row]):
            moves = best[:, None] + transitions
            came_from.append(moves.argmax(axis=0))
            best = moves.max(axis=0) + potentials[row, step]
        best = best + stop
        path = [best.argmax()]
        for previous in reversed(came_from):
            path.append(previous[path[-1]])
        scores[row], paths[row, : lengths[row]] = best.max(), path[::-1]
    return scores, paths


# The paths are as long as the longest sequence.
@lowers(viterbi_decode, shape=lambda x, *_, **__: [x.shape[:1], (x.shape[0], UNKNOWN)])
def _viterbi_decode(
    op: str,
    potentials: Operand,
    transitions: Operand,
    lengths: Operand,
    *,
    include_bos_eos_tag: bool = True,
) -> Any:
    batch, _, tags = checks.require_rank(op, "potentials", potentials, ["batch", "steps", "tags"])
    checks.require_shape(op, "transition_params", transitions, (tags, tags))
    checks.require_shape(op, "lengths", lengths, (batch,))
    checks.require_integers(op, "lengths", lengths)
    checks.same_dtype(op, [potentials, transitions])
    if tags < 1 + include_bos_eos_tag:
        raise InvalidArgument(f"{op}: {tags} tags are too few.")
    return {"include_bos_eos_tag": include_bos_eos_tag}
