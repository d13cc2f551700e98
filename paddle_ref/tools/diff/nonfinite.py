"""Finds the first NaN and the first infinity, even if both devices produce them."""

from typing import Any

import numpy as np

from paddle_ref.dispatch.registry import OPS
from paddle_ref.tools.diff.sites import Site
from paddle_ref.tools.replay.calls import Arrays, Call, is_finite
from paddle_ref.tools.replay.sizes import as_real

_TESTS = {"infinity": np.isinf, "NaN": np.isnan}


class Sightings:
    def __init__(self) -> None:
        self.found: list[dict[str, Any]] = []
        self._made: set[str] = set()
        self._seen: set[str] = set()

    def look(self, site: Site, step: int, call: Call, results: Arrays) -> None:
        """Check one call. An infinity that was already in the inputs, as in a mask, must not hide
        the first one that an op produces.
        """
        if len(self._made) == len(_TESTS) or all(map(is_finite, results)):
            return
        for value in [each for each in _TESTS if each not in self._made]:
            if (position := _first_with(value, results)) is None:
                continue
            given = _first_with(value, call.inputs)
            is_meant = value == "infinity" and any(
                type(attr) is float and np.isinf(attr) for attr in call.attrs.values()
            )
            if not is_meant and (given is None or value not in self._seen):
                is_there = _TESTS[value](as_real(np.asarray(results[position])))
                index = np.unravel_index(is_there.argmax(), is_there.shape)
                self.found.append(
                    site._asdict()
                    | {"value": value, "step": step, "output": call.output_name(position)}
                    | {"index": list(map(int, index)), "skipped": False}
                    | {"input": None if given is None else OPS[call.op].input_name(given)}
                )
                if given is None:
                    self._made.add(value)
            self._seen.add(value)

    def step_is_skipped(self, step: int) -> None:
        """GradScaler skipped the step, so mark the overflows of backward as handled. Later ones are
        still reported.
        """
        earlier = [each for each in self.found if each["skipped"]]
        for each in self.found.copy():
            if each["step"] == step and each["phase"] == "backward" and not each["skipped"]:
                each["skipped"] = True
                self._made.discard(each["value"])
                if any(other["value"] == each["value"] for other in earlier):
                    self.found.remove(each)


def _first_with(value: str, arrays: Arrays) -> int | None:
    for position, array in enumerate(arrays):
        if array is not None and not is_finite(array) and _TESTS[value](as_real(array)).any():
            return position
    return None
