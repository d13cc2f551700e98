"""Limiting gradients before an optimizer uses them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from paddle_ref.core.dtype import float32, promote
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops.manipulation import stack
from paddle_ref.eager.tensor import Tensor

Pairs = Sequence[tuple[Tensor, Tensor]]  # each parameter, and its gradient


@dataclass
class ClipGradByGlobalNorm:
    """Shrink all gradients alike, so that together they are no longer than ``clip_norm``."""

    clip_norm: float
    group_name: str = "default_group"
    auto_skip_clip: bool = False

    def __call__(self, params_grads: Pairs) -> Pairs:
        grads = {p: grad for p, grad in params_grads if grad is not None and _needs_clip(p)}
        if not grads:
            return params_grads
        dtype = functools.reduce(promote, (grad.dtype for grad in grads.values()), float32)
        squares = [apply("squared_l2_norm", grad.astype(dtype)) for grad in grads.values()]
        norm = stack(squares).sum().sqrt()
        factor = norm.clip(min=self.clip_norm).pow(-1) * self.clip_norm
        for grad in grads.values():
            grad.multiply_(factor)
        return params_grads


def _needs_clip(parameter: Tensor) -> bool:
    return vars(parameter).get("need_clip", True)
