"""``paddle.static.amp``: model files mark their static graphs with this."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fp16_guard() -> Iterator[None]:
    """As in Paddle, this has no effect on eager code."""
    yield
