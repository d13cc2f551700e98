"""Where real Paddle is known to part from the specification."""

from paddle_ref.dispatch.backend import KnownDifference

KNOWN_DIFFERENCES: list[KnownDifference] = []
