"""Turns a report's rows into an answer: the verdict, the most costly fallbacks, and their cures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paddle_ref.backends.emulated import EmulatedBackend
from paddle_ref.core.dtype import ALL_DTYPES
from paddle_ref.core.place import Place
from paddle_ref.dispatch.devices import BACKENDS
from paddle_ref.dispatch.registry import OPS
from paddle_ref.tools.cards import any_dtype, every_card, refusal
from paddle_ref.tools.tables import Table, counted

Row = Mapping[str, Any]

# What indexing with tensors launches instead, when strided kernels are turned off.
WITHOUT_STRIDES = {
    "index_elementwise_get": "gather_nd",
    "index_elementwise_get_grad": "gather_nd_grad",
    "index_elementwise_put": "index_put",
    "index_elementwise_put_grad": "index_put_grad",
    "index_elementwise_put_with_tensor": "index_put",
    "index_elementwise_put_with_tensor_grad": "index_put_grad",
}


def verdict(fallen: int, not_known: int) -> str:
    """The opening sentence, from the number of ops that fall back and the number that might."""
    if fallen:
        return f"Runs, but {ops_that_fall(fallen)} back to the CPU."
    if not_known:
        return f"Runs with no known fallback, but the card may lack {counted(not_known, 'op')}."
    return "Runs entirely on the card."


def ops_that_fall(count: int) -> str:
    return f"{counted(count, 'op')} fall{'s' * (count == 1)}"


def what_rounded_means(rows: Iterable[Row]) -> list[str]:
    formats = " or ".join(sorted({row["rounding"] for row in rows if row.get("rounding")}))
    text = (
        f'"Rounded" means that the inputs of an op are converted to {formats} before they are '
        "multiplied. This is no fallback, but the results are a little less exact."
    )
    return [text] if formats else []


def cost(row: Row) -> tuple[int, int, int]:
    """A sort key for fallbacks: first the copies of unknown size, then the bytes, then
    the calls.
    """
    nbytes = (row["bytes_to_host"] or 0) + (row["bytes_to_card"] or 0)
    return row.get("unsized", 0), nbytes, row["calls"]


def ranked_fallbacks(rows: Iterable[Row]) -> list[Row]:
    return sorted((row for row in rows if row["fallback"]), key=cost, reverse=True)


def cure(
    op: str,
    dtype: str,
    fallback: str | None,
    place: Place,
    is_eager: bool,
    own: Mapping[str, Any] | None = None,
) -> str | None:
    """How to keep the op on a card, according to the kernel lists. ``own`` is a real
    card's list.
    """
    if not fallback:
        return None
    if fallback.startswith("black-listed by "):
        return f"take it out of {fallback.split()[-1]}"
    if isinstance(backend := BACKENDS.get(place.device), EmulatedBackend):
        own = backend.model().kernels.dtypes
    elif own is None:
        own = {each: _offered(each, place) for each in (op, WITHOUT_STRIDES.get(op, op))}
    cures = []
    if is_eager and dtype in own.get(WITHOUT_STRIDES.get(op, ""), ()):
        cures.append("set FLAGS_use_stride_kernel=0")
    if is_eager and (forward := OPS.get(op.removesuffix("_grad"))) and forward.is_view:
        cures.append("set FLAGS_use_stride_kernel=1")
    if dtype not in (dtypes := own.get(op, ())):
        alike = [each.name for each in ALL_DTYPES if each.kind == any_dtype(dtype).kind]
        names = [name for name in alike if name in dtypes] or sorted(dtypes)
        cures += [f"use {_one_of(names)}"] if names else []
    if cards := [n for n, card in every_card().items() if dtype in card.kernels.dtypes.get(op, ())]:
        cures.append(f"run it on {_one_of(cards)}")
    return "; or ".join(cures) or None


def _offered(op: str, place: Place) -> list[str]:
    """The bridge offers each of our kernels, and learns what Paddle lacks only from a call."""
    if place.device.startswith("paddle:"):
        return []
    return [dtype.name for dtype in ALL_DTYPES if not refusal(op, dtype, place)]


def _one_of(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def cure_table(rows: Iterable[Row]) -> Table:
    cures = {(row["op"], row["dtype"]): row.get("cure") for row in ranked_fallbacks(rows)}
    lines = [[*key, text or "none: no card's list has it"] for key, text in cures.items()]
    return Table(["to keep", "dtype", "on a card"], lines)
