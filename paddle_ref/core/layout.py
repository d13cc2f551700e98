"""What the axes of a tensor mean."""

from enum import StrEnum


class Layout(StrEnum):
    """Images have batch (N), channel (C), height (H) and width (W) axes. The rest is ``ANY``."""

    ANY = "any"
    NCHW = "NCHW"
    NHWC = "NHWC"
    BLOCKED = "NCHWc"  # it has the shape of NCHW, but its bytes lie as `blocked_shape` says

    __hash__ = str.__hash__  # every op hashes its inputs' layouts, and Enum's own way is slow


CHANNEL_BLOCK = 64


def blocked_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A few channels of each pixel side by side. All of them, if they make no whole blocks."""
    batch, channels, height, width = shape
    block = channels if channels % CHANNEL_BLOCK else CHANNEL_BLOCK
    return batch, channels // block, height, width, block
