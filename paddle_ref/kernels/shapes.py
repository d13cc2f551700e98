"""Shape rules that many ops share.

A rule takes the op's operands and attributes, and gives the shape of the result, or a list of
shapes. A size that is not known is NaN, so arithmetic on it stays unknown. A rule never decides by
such a size: it gives None instead.
"""

import itertools
import math
from typing import Any

from paddle_ref.kernels.lowering import Operand, Shape

UNKNOWN: Any = math.nan


def is_known(*sizes: Any) -> bool:
    return all(isinstance(size, int) for size in sizes)


def like_first(x: Operand, *others: Any, **attrs: Any) -> Shape:
    return x.shape


def scalar(*operands: Any, **attrs: Any) -> Shape:
    return ()


def as_given(*operands: Any, shape: Any, **attrs: Any) -> Shape:
    return tuple(shape)


def broadcast(*operands: Operand, axis: int = -1, **attrs: Any) -> Shape | None:
    if len({x.shape for x in operands}) == 1:
        return operands[0].shape
    ends = [0 if axis == -1 else max(y.ndim for y in operands) - axis - x.ndim for x in operands]
    return broadcast_shape(*(x.shape + (1,) * end for x, end in zip(operands, ends, strict=True)))


def broadcast_shape(*shapes: Shape) -> Shape:
    """A known size other than 1 decides, since any other would be an error."""
    sizes = []
    for along_axis in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        others = list(dict.fromkeys(size for size in along_axis if size != 1)) or [1]
        sizes.append(next(filter(is_known, others), others[0] if len(others) == 1 else UNKNOWN))
    return tuple(reversed(sizes))


def with_sizes(shape: Shape, axis: int, *sizes: int) -> Shape:
    """``shape`` with these sizes, or with none, in the place of one axis."""
    axis = range(len(shape))[axis]
    return (*shape[:axis], *sizes, *shape[axis + 1 :])
