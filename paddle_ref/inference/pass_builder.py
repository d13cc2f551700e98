"""The list of passes that a predictor will run, as a user may edit it."""

import warnings
from collections.abc import Iterable

from paddle_ref.core.errors import InvalidArgument, OutOfRange, suggestion, unknown
from paddle_ref.inference.passes import DEFAULT_PASSES, PASSES
from paddle_ref.inference.passes.names import NO_TWIN, OURS_FOR, our_name


class PassBuilder:
    """A pass may be called by any name that Paddle 2 or 3 has for it."""

    def __init__(self) -> None:
        self._passes = list(DEFAULT_PASSES)
        self._deleted: set[str] = set()
        self._is_debugging = False

    def all_passes(self) -> list[str]:
        return list(self._passes)

    def set_passes(self, passes: Iterable[str]) -> None:
        self._passes = [ours for name in passes for ours in _runnable(name)]

    def append_pass(self, pass_type: str) -> None:
        self._passes += _runnable(pass_type)

    def insert_pass(self, idx: int, pass_type: str) -> None:
        if not 0 <= idx <= len(self._passes):
            raise OutOfRange(f"insert_pass: {idx} is no position among {len(self._passes)} passes.")
        self._passes[idx:idx] = _runnable(pass_type)

    def delete_pass(self, pass_type: str) -> None:
        ours = our_name(pass_type)
        if ours not in PASSES and ours not in NO_TWIN:
            hint = suggestion(pass_type, [*PASSES, *OURS_FOR, *NO_TWIN], "pass")
            warnings.warn(
                f"No pass is named {pass_type!r}, so none is deleted.{hint}", stacklevel=3
            )
        self._deleted.add(ours)
        self._passes = [name for name in self._passes if name != ours]

    def turn_on_debug(self) -> None:
        self._is_debugging = True

    def debug_string(self) -> str:
        return "".join(f"{name}\n" for name in self._passes)


def _runnable(name: str) -> list[str]:
    """Our equivalent of one of Paddle's passes. A missing one affects speed, never the results."""
    if our_name(name) not in PASSES and our_name(name) not in NO_TWIN:
        raise InvalidArgument(unknown("pass", name, PASSES))
    return [our_name(name)] if our_name(name) in PASSES else []
