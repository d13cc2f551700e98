"""The parts of the table. Each has ``CALLS``, and lists in ``BY_AUTOGRAD`` the kernels whose
gradient is simply that of their call. Other gradients name Paddle's gradient kernel, mostly
because backward kept the output, from which the forward cannot be run again.
"""

from collections.abc import Callable
from typing import Any

Calls = dict[str, Callable[..., Any]]
