"""The device ``paddle:DEVICE``, which runs each kernel on the installed real PaddlePaddle.

``translation`` finds the call of Paddle that stands for a kernel, and ``program`` writes it down as
a few lines of Python. ``worker`` runs them in a process of its own; ``script`` saves them for a
bug report. None of this is loaded until somebody names such a device.
"""

from paddle_ref.dispatch.backend import Backend
from paddle_ref.dispatch.devices import FAMILIES


def _real_paddle(kind: str) -> Backend:
    from paddle_ref.bridge.backend import RealPaddle

    return RealPaddle(kind)


FAMILIES["paddle"] = _real_paddle
