"""Ops that only move or view elements."""

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.eager import checks
from paddle_ref.eager.apply import apply
from paddle_ref.eager.ops import manipulation, rearranging
from paddle_ref.eager.tensor import Tensor
from paddle_ref.inference.calls.table import Ints, call


@call
def reshape(x: Tensor, *, shape: Ints) -> Tensor:
    return manipulation.reshape(x, shape)


@call
def transpose(x: Tensor, *, perm: Ints) -> Tensor:
    return manipulation.transpose(x, perm)


@call
def flatten(x: Tensor, *, start_axis: int = 1, stop_axis: int = 1) -> Tensor:
    return manipulation.flatten(x, start_axis, stop_axis)


@call
def squeeze(x: Tensor, *, axis: Ints = ()) -> Tensor:
    return manipulation.squeeze(x, axis)


@call
def unsqueeze(x: Tensor, *, axis: Ints) -> Tensor:
    return manipulation.unsqueeze(x, axis)


@call
def concat(*xs: Tensor, axis: int = 0) -> Tensor:
    return manipulation.concat(xs, axis)


@call
def stack(*xs: Tensor, axis: int = 0) -> Tensor:
    return manipulation.stack(xs, axis)


@call
def split(x: Tensor, *, sections: Ints, axis: int = 0) -> list[Tensor]:
    return _split("split", x, list(checks.integers("split", "sections", sections)), axis)


@call
def split_with_num(x: Tensor, *, num: int, axis: int = 0) -> list[Tensor]:
    return _split("split_with_num", x, num, axis)


def _split(op: str, x: Tensor, parts: int | list[int], axis: int) -> list[Tensor]:
    axis, sizes = manipulation.split_sizes(x, parts, axis)
    return _listed(apply(op, x, sizes=tuple(sizes), axis=axis))


@call
def unbind(x: Tensor, *, axis: int = 0) -> list[Tensor]:
    axis = checks.axis_of("unbind", axis, x.ndim)
    if not x.ndim or not x.shape[axis]:
        raise InvalidArgument(f"unbind: the shape {x.shape} has nothing along axis {axis}.")
    return _listed(apply("unbind", x, axis=axis))


@call
def broadcast_tensors(first: Tensor, *others: Tensor) -> list[Tensor]:
    checks.broadcast("broadcast_tensors", *(tuple(x.shape) for x in (first, *others)))
    return _listed(apply("broadcast_tensors", first, *others))


def _listed(results: Tensor | list[Tensor]) -> list[Tensor]:
    return results if isinstance(results, list) else [results]


@call
def expand_as(x: Tensor, y: Tensor | None = None, *, target_shape: Ints = ()) -> Tensor:
    shape = rearranging.expanded_shape(x, target_shape if y is None else y.shape)
    return apply("expand_as", x, shape=shape)


@call
def repeat_interleave(x: Tensor, *, repeats: int, axis: int, output_size: int = -1) -> Tensor:
    """``output_size`` only tells a card in advance what follows from the rest."""
    op = "repeat_interleave"
    repeats = checks.positive(op, "repeats", repeats)
    return apply(op, x, repeats=repeats, axis=checks.axis_of(op, axis, x.ndim))


@call
def expand(x: Tensor, *, shape: Ints) -> Tensor:
    return rearranging.expand(x, shape)


@call
def tile(x: Tensor, *, repeat_times: Ints) -> Tensor:
    return rearranging.tile(x, repeat_times)


@call
def flip(x: Tensor, *, axis: Ints) -> Tensor:
    return rearranging.flip(x, axis)


@call
def tril(x: Tensor, *, diagonal: int = 0) -> Tensor:
    return rearranging.tril(x, diagonal)


@call
def triu(x: Tensor, *, diagonal: int = 0) -> Tensor:
    return rearranging.triu(x, diagonal)
