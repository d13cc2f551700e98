"""For each op of a graph, the function that runs it: tensors first, then its attributes by name."""

from paddle_ref.inference.calls import (
    arithmetic,
    creation,
    fused,
    images,
    indexing,
    layers,
    reduction,
    shapes,
)
from paddle_ref.inference.calls.support import require_supported
from paddle_ref.inference.calls.table import CALLS
