"""The one stream of seeds. Each random op draws one, which makes its kernel a pure function."""

import random

from paddle_ref.dispatch.registry import OPS

SEEDS = random.Random()
_last_draw = object()


def next_seed() -> int:
    global _last_draw
    _last_draw = object()
    return SEEDS.getrandbits(63)


def last_draw() -> object:
    """A mark that is another object after each draw."""
    return _last_draw


def is_random(op: str) -> bool:
    """Whether each run of the op may give other results."""
    return op in OPS and "seed" in OPS[op].attrs
