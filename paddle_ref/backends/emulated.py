"""What the emulated cards share: they run the CPU's specification, under a real card's limits."""

import functools
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_ref.backends.kernel_lists import ALWAYS_AVAILABLE, KernelList, black_listed
from paddle_ref.backends.memory import Block, CardArray, require_room
from paddle_ref.plugin import Backend, Card, DType, InvalidArgument, Kernel, registered_kernels

CARD_COUNT = 8


class Model(NamedTuple):
    """A product: its name, its memory, and its kernels."""

    name: str
    capacity: int  # in bytes, or 0 for no limit
    kernels: KernelList


class EmulatedBackend(Backend):
    emulated = True
    _refuses_by_list = _counts_blocks = True
    visible_variable: str
    selected_variable: str
    black_list_variable: str
    black_list_needs_both_names: bool

    def model(self) -> Model:
        raise NotImplementedError

    def products(self) -> dict[str, Model]:
        """Each model that this back end can stand for, by the name that ``--device`` gives it."""
        return {self.name: self.model()}

    def paddles_kind(self) -> str:
        """What real Paddle calls this device."""
        return self.name

    def round_operands(self, op: str, arrays: list[Any]) -> list[Any]:
        """The inputs as the card's arithmetic sees them."""
        return arrays

    def cards(self) -> Sequence[Card]:
        """The vendor's runtime hides the cards that are not listed, and renumbers the rest."""
        visible = _card_ids(self.visible_variable)
        return [_card(self.model(), i) for i in (range(CARD_COUNT) if visible is None else visible)]

    def _visible(self, card: int) -> Card:
        if card >= len(cards := self.cards()):
            setting = f"{self.visible_variable}={os.environ.get(self.visible_variable)}"
            raise InvalidArgument(f"There is no {self.name}:{card} any more, now that {setting}.")
        return cards[card]

    def default_card(self) -> int:
        selected = _card_ids(self.selected_variable)
        return selected[0] if selected else 0

    def upload(self, array: np.ndarray, card: int) -> CardArray:
        block = Block(self._visible(card), array.nbytes)
        return CardArray(super().upload(array, card), block)

    def download(self, data: CardArray) -> np.ndarray:
        return super().download(data._values)

    def write(self, target: CardArray, source: CardArray) -> None:
        super().write(target._values, source._values)

    def shares_memory(self, a: CardArray, b: CardArray) -> bool:
        return a.block is b.block

    def kernels(self, op: str) -> Sequence[Kernel]:
        plain = [k for k in registered_kernels(op, "cpu") if k.library == "plain"]
        return [*super().kernels(op), *(k for k in plain if k.layout != "NCHWc")]  # the CPU's own

    def refusal(self, op: str, dtype: DType) -> str | None:
        variable = self.black_list_variable
        banned = black_listed(
            variable, os.environ.get(variable, ""), self.black_list_needs_both_names
        )
        if op in ALWAYS_AVAILABLE:
            return None
        if op in banned:
            return f"black-listed by {variable}"
        dtypes = self.model().kernels.dtypes.get(op)
        if dtypes is None:
            return None if self.doubt(op) else "not in the card's kernel list"
        if dtype.name not in dtypes:
            return f"not in the card's kernel list for {dtype.name}"
        return None

    def doubt(self, op: str) -> str | None:
        listed = self.model().kernels
        return f"newer than the card's kernel list of {listed.date}" if op in listed.newer else None

    def launch(
        self, kernel: Kernel, card: int, inputs: Sequence[Any], attrs: Mapping[str, Any]
    ) -> list[Any]:
        if inputs:
            owner = next(data for data in inputs if data).block.card
        else:  # refuse a huge new tensor before the host tries to hold it
            owner = self._visible(card)
            require_room(owner, math.prod(attrs.get("shape", ())) * attrs["dtype"].itemsize)
        arrays = self.round_operands(kernel.op, [data and data._values for data in inputs])
        try:
            results = super().launch(kernel, card, arrays, attrs)
        except MemoryError as error:  # NumPy says what the host could not hold; could the card?
            itemsize = getattr(error, "dtype", np.dtype(np.uint8)).itemsize
            require_room(owner, math.prod(getattr(error, "shape", ())) * itemsize)
            raise
        if kernel.is_view and any(np.may_share_memory(r, arrays[0]) for r in results):
            return [CardArray(r, inputs[0].block) for r in results]
        return [r if r is None else CardArray(r, Block(owner, r.nbytes)) for r in results]


@functools.cache
def _card(model: Model, physical_id: int) -> Card:
    return Card(model.name, physical_id, model.capacity)


def _card_ids(variable: str) -> list[int] | None:
    text = os.environ.get(variable)
    if text is None:
        return None
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    if entries == ["-1"]:  # the usual way to hide every card
        return []
    valid = [str(i) for i in range(CARD_COUNT)]
    if not set(entries) <= set(valid) or len(set(entries)) < len(entries):
        raise InvalidArgument(
            f"{variable}={text!r} must be different card ids from 0 to {CARD_COUNT - 1}, "
            "separated by commas."
        )
    return [int(entry) for entry in entries]
