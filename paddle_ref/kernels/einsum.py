"""Sums of products, written with a letter for each axis, as in ``ij,jk->ik``."""

import re
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_ref.core.dtype import FLOATS, int32, int64
from paddle_ref.core.errors import InvalidArgument, Mismatch
from paddle_ref.kernels.define import Array, Shape, gradient, kernel, unbroadcast
from paddle_ref.kernels.errors import SUMS
from paddle_ref.kernels.lowering import Operand, lowers
from paddle_ref.kernels.shapes import broadcast_shape

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


@kernel([*FLOATS, int32, int64], error=[SUMS])
def einsum(*xs: Array, terms: tuple[str, ...], result: str) -> Array:
    """``terms`` has the letters of each input, and ``result`` those of the result."""
    return np.einsum(f"{','.join(terms)}->{result}", *xs, optimize=True).copy()


@gradient(einsum)
def einsum_grad(
    out_grad: Array, *xs: Array, terms: tuple[str, ...], result: str
) -> tuple[Array, ...]:
    """The gradient of an input is the same sum, with that input and the result swapped."""
    grads = []
    for position, (x, term) in enumerate(zip(xs, terms, strict=True)):
        others = [i for i in range(len(xs)) if i != position]
        known = (result, *(terms[i] for i in others))
        sizes = dict(zip(term, x.shape, strict=True))
        kept = "".join(letter for letter in sizes if letter in "".join(known))
        grad = einsum(out_grad, *(xs[i] for i in others), terms=known, result=kept)
        # Along an axis that only this input has, the gradient is the same everywhere.
        grad = np.expand_dims(grad, [i for i, letter in enumerate(sizes) if letter not in kept])
        shape = tuple(sizes.values())
        grad = unbroadcast(np.broadcast_to(grad, np.broadcast_shapes(grad.shape, shape)), shape)
        grads.append(grad if len(sizes) == len(term) else _on_diagonal(grad, term, x.shape))
    return tuple(grads)


def _on_diagonal(values: Array, term: str, shape: Shape) -> Array:
    """A letter that stands twice, as in ``ii``, has read only a diagonal of its input."""
    positions: Any = np.indices(values.shape, sparse=True)
    grid = dict(zip(dict.fromkeys(term), positions, strict=True))
    whole = np.zeros(shape, values.dtype, like=values)
    whole[tuple(grid[letter] for letter in term)] = values
    return whole


def _result_shape(*xs: Operand, equation: str) -> Shape:
    terms, result = spelled_out(equation, [x.ndim for x in xs])
    sizes = _sizes_by_letter(terms, xs)
    return tuple(broadcast_shape(*((size,) for size in sizes[letter]))[0] for letter in result)


@lowers(einsum, shape=_result_shape)
def _einsum(op: str, first: Operand, *others: Operand, equation: str) -> Any:
    xs = (first, *others)
    terms, result = spelled_out(equation, [x.ndim for x in xs])
    for letter, sizes in _sizes_by_letter(terms, xs).items():
        may_stretch = all(term.count(letter) < 2 for term in terms)
        if len(set(sizes) - {1} if may_stretch else set(sizes)) > 1:
            raise InvalidArgument(f"{op}: in {equation!r}, one axis has the sizes {sizes}.")
    return {"terms": tuple(terms), "result": result}


def _sizes_by_letter(terms: Sequence[str], xs: Sequence[Operand]) -> dict[str, list[int]]:
    sizes: dict[str, list[int]] = {}
    for term, x in zip(terms, xs, strict=True):
        for letter, size in zip(term, x.shape, strict=True):
            sizes.setdefault(letter, []).append(size)
    return sizes


def spelled_out(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The letters of each input and of the result. Unused letters take the place of ``...``.

    Without ``->``, the result has the letters that stand only once, in the alphabet's order.
    """
    left, arrow, result = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if not all(map(_TERM.fullmatch, [*terms, result])):
        raise Mismatch(f"einsum: {equation!r} may hold letters, commas, one -> and ... only.")
    if len(terms) != len(ranks):
        raise Mismatch(f"einsum: {equation!r} has {len(terms)} terms for {len(ranks)} tensors.")
    hidden = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    for term, rank, count in zip(terms, ranks, hidden, strict=True):
        if count < 0 or (count and "..." not in term):
            raise Mismatch(f"einsum: the term {term!r} does not suit a tensor with {rank} axes.")
    spare = "".join(c for c in string.ascii_letters if c not in equation)[: max(hidden)]
    if not arrow:
        result = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    terms = [t.replace("...", spare[len(spare) - n :]) for t, n in zip(terms, hidden, strict=True)]
    result = result.replace("...", spare)
    if len(set(result)) < len(result) or not set(result) <= set("".join(terms)):
        raise Mismatch(f"einsum: the result of {equation!r} repeats a letter, or has a new one.")
    return terms, result
