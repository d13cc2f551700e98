"""Limiting gradients before an optimizer uses them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paddle_ref.core.dtype import HALVES, float32, promote
from paddle_ref.dispatch.hints import hinted, inner_steps
from paddle_ref.eager.apply import apply, create
from paddle_ref.eager.ops.manipulation import stack
from paddle_ref.eager.tensor import Tensor

Pairs = Sequence[tuple[Tensor, Tensor]]  # each parameter, and its gradient


@dataclass
class ClipGradByGlobalNorm:
    """Scale all gradients by one factor, so that their joint L2 norm is at most ``clip_norm``."""

    clip_norm: float
    group_name: str = "default_group"
    auto_skip_clip: bool = False

    def __call__(self, params_grads: Pairs) -> Pairs:
        grads = {p: grad for p, grad in params_grads if grad is not None and _needs_clip(p)}
        if not grads:
            return params_grads
        dtypes = dict.fromkeys(grad.dtype for grad in grads.values())
        sums = [_squares([g for g in grads.values() if g.dtype is dtype]) for dtype in dtypes]
        widest = functools.reduce(promote, (each.dtype for each in sums))
        norm = stack([each.astype(widest) for each in sums]).sum().sqrt()
        limit = create("full", norm.place, shape=(), value=self.clip_norm, dtype=widest)
        if self.auto_skip_clip and not norm.greater_than(limit):
            return params_grads
        factor = limit / (norm if self.auto_skip_clip else norm.maximum(limit))
        for grad in grads.values():
            grad.multiply_(factor.astype(grad.dtype))
        return params_grads


@dataclass
class ClipGradByNorm:
    """Scale each gradient separately, so that its L2 norm is at most ``clip_norm``."""

    clip_norm: float

    def __call__(self, params_grads: Pairs) -> Pairs:
        return _each(
            lambda grad: apply("clip_by_norm", grad, max_norm=self.clip_norm), params_grads
        )


@dataclass
class ClipGradByValue:
    """Keep each element of a gradient between ``min``, which is by default -max, and ``max``."""

    max: float
    min: float | None = None

    def __post_init__(self) -> None:
        self.min = -self.max if self.min is None else self.min

    def __call__(self, params_grads: Pairs) -> Pairs:
        return _each(lambda grad: grad.clip(self.min, self.max), params_grads)


def _each(clipped: Callable[[Tensor], Tensor], params_grads: Pairs) -> Pairs:
    present = [(parameter, grad) for parameter, grad in params_grads if grad is not None]
    return [(p, clipped(grad) if _needs_clip(p) else grad) for p, grad in present]


def _squares(grads: list[Tensor]) -> Tensor:
    """The sum of all squares, in at least float32: in float16 it would soon overflow."""
    dtype = grads[0].dtype
    with inner_steps():
        wide = [grad.astype(promote(dtype, float32)) for grad in grads]
    with hinted(listed_as=dtype):
        total = stack([apply("squared_l2_norm", grad) for grad in wide]).sum()
        return total.cast(float32) if dtype in HALVES else total


def _needs_clip(parameter: Tensor) -> bool:
    return vars(parameter).get("need_clip", True)
