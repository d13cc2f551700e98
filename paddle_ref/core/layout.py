"""What the axes of a tensor mean."""

from enum import StrEnum


class Layout(StrEnum):
    """Images have batch (N), channel (C), height (H) and width (W) axes. The rest is ``ANY``."""

    ANY = "any"
    NCHW = "NCHW"
    NHWC = "NHWC"

    __hash__ = str.__hash__  # every op hashes its inputs' layouts, and Enum's own way is slow
