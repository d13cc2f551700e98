"""What the axes of a tensor mean."""

from enum import StrEnum


class Layout(StrEnum):
    """The order of an image's axes: batch (N), channel (C), height (H) and width (W). A tensor that
    is not an image has the layout ``ANY``.
    """

    ANY = "any"
    NCHW = "NCHW"
    NHWC = "NHWC"
    BLOCKED = "NCHWc"  # the shape is NCHW, but the memory is ordered as in `blocked_shape`

    __hash__ = str.__hash__  # every op hashes its inputs' layouts, and Enum's own hash is slow


CHANNEL_BLOCK = 64


def blocked_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The order in memory of a blocked image: a block of each pixel's channels is contiguous.

    If the channels do not divide into whole blocks, they all form one block.
    """
    batch, channels, height, width = shape
    block = channels if channels % CHANNEL_BLOCK else CHANNEL_BLOCK
    return batch, channels // block, height, width, block
