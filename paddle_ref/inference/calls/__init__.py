"""For each op of a graph, the function that runs it: tensors first, then its attributes by name."""

from collections.abc import Callable
from typing import Any

from paddle_ref.inference.calls import fused

CALLS: dict[str, Callable[..., Any]] = {"fc": fused.fc, "fused_conv2d": fused.fused_conv2d}
