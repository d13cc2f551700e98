"""Listeners that also get the events of a loader's worker processes."""

from abc import ABC, abstractmethod
from typing import Any

from paddle_ref.dispatch.events import LISTENERS, Event

Notes = list[tuple[int, Any]]  # each with the id of its listener, which a fork leaves as it is


class RelayedListener(ABC):
    """A listener in two halves. An event holds tensors, so only a note of it travels."""

    @abstractmethod
    def describe(self, event: Event) -> Any:
        """A small note, or ``None``. This runs in the process in which the event happened."""

    @abstractmethod
    def record(self, note: Any) -> None:
        """This runs in the process that listens."""

    def __call__(self, event: Event) -> None:
        if (note := self.describe(event)) is not None:
            self.record(note)


def reaches_all_listeners() -> bool:
    return _relayed() == LISTENERS


def take_notes() -> Notes:
    """In a worker: from now on the listeners record nothing, and add to the returned list."""
    notes: Notes = []
    listeners = _relayed()

    def take(event: Event) -> None:
        described = ((id(listener), listener.describe(event)) for listener in listeners)
        notes.extend((addressee, note) for addressee, note in described if note is not None)

    LISTENERS[:] = [take] if listeners else []
    return notes


def deliver(notes: Notes) -> None:
    listeners = {id(listener): listener for listener in _relayed()}
    for addressee, note in notes:
        if addressee in listeners:
            listeners[addressee].record(note)


def _relayed() -> list[RelayedListener]:
    return [listener for listener in LISTENERS if isinstance(listener, RelayedListener)]
