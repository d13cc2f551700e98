"""What a check reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    """A mistake, where it stands, and in ``message`` how to mend it."""

    path: str
    line: int
    gate: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: [{self.gate}] " + self.message.replace("\n", "\n    ")
