"""The one stream of seeds. Each random op draws one, which makes its kernel a pure function."""

import random

from paddle_ref.dispatch.registry import OPS

SEEDS = random.Random()


def next_seed() -> int:
    return SEEDS.getrandbits(63)


def is_random(op: str) -> bool:
    """Whether each run of the op may give other results."""
    return op in OPS and "seed" in OPS[op].attrs
