"""Reductions and sorting."""

from collections.abc import Callable
from typing import Literal

from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops import reduction, sorting
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import CALLS, Ints, call


def _along_axes(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def run(
        x: Tensor, *, axis: Ints = (), keepdim: bool = False, reduce_all: bool = False
    ) -> Tensor:
        return function(x, None if reduce_all else axis, keepdim=keepdim)

    return run


def _position(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def run(
        x: Tensor, *, axis: int, keepdims: bool = False, flatten: bool = False, dtype: str = "int64"
    ) -> Tensor:
        return function(x, None if flatten else axis, keepdims, dtype.replace("undefined", "int64"))

    return run


for _op in ("sum", "mean", "max", "min", "all", "any", "logsumexp"):
    CALLS[_op] = _along_axes(getattr(reduction, _op))
CALLS.update(argmax=_position(reduction.argmax), argmin=_position(reduction.argmin))


@call
def cumsum(
    x: Tensor,
    *,
    axis: int = -1,
    flatten: bool = False,
    exclusive: Literal[False] = False,
    reverse: Literal[False] = False,
) -> Tensor:
    x = x.flatten() if flatten else x
    return apply("cumsum", x, axis=checks.axis_of("cumsum", axis, x.ndim))


@call
def topk(x: Tensor, *, k: int, axis: int = -1, largest: bool = True) -> tuple[Tensor, Tensor]:
    return sorting.topk(x, k, axis, largest)


@call
def argsort(x: Tensor, *, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    return sorting._ranked("argsort", x, None, axis, descending)
