"""Reading and writing parts of a tensor."""

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops import indexing
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import Ints, call


@call
def slice_(x: Tensor, *, axes: Ints, starts: Ints, ends: Ints, decrease_axis: Ints = ()) -> Tensor:
    return _decreased(indexing.slice_(x, axes, starts, ends), decrease_axis)


def _decreased(x: Tensor, axes: Ints) -> Tensor:
    """``x[i]`` is exported as a slice of one element, whose axis is then dropped."""
    if not axes:
        return x
    dropped = checks.axes_of("slice", axes, x.ndim)
    if any(x.shape[axis] != 1 for axis in dropped):
        raise InvalidArgument(
            f"slice: an index is outside the tensor, on one of axes {list(axes)}."
        )
    return apply("squeeze", x, axes=dropped)


@call
def gather(x: Tensor, index: Tensor, *, axis: int = 0) -> Tensor:
    return indexing.gather(x, index, axis)


@call
def index_select(x: Tensor, index: Tensor, *, axis: int = 0) -> Tensor:
    return indexing.index_select(x, index, axis)
