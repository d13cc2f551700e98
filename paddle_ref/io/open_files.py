"""Giving a forked worker its own position in each file that is open for reading.

A fork leaves one position to all, so that one worker's ``seek`` would move another's ``read``.
"""

import contextlib
import os
import stat
from pathlib import Path

_DESCRIPTORS = Path("/proc/self/fd")


def positions() -> dict[int, int]:
    """By descriptor. Ask before the fork, since the parent may read on after it."""
    import fcntl  # Windows has none

    found = {}
    for descriptor in (int(link.name) for link in _DESCRIPTORS.glob("*")):
        with contextlib.suppress(OSError):
            can_read = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY
            if descriptor > 2 and can_read and stat.S_ISREG(os.fstat(descriptor).st_mode):
                found[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return found


def reopen(positions: dict[int, int]) -> None:
    import fcntl

    for descriptor, position in positions.items():
        with contextlib.suppress(OSError):  # another thread has closed it meanwhile
            mode = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
            own = os.open(_DESCRIPTORS / str(descriptor), mode)
            os.lseek(own, position, os.SEEK_SET)
            os.dup2(own, descriptor, os.get_inheritable(descriptor))
            os.close(own)
