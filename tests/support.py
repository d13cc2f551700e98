"""Helpers that tests of several layers share."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from paddle_ref import io, plugin
from paddle_ref.dispatch.registry import LIBRARIES

ROOT = Path(__file__).resolve().parents[1]


def needs(library):
    reason = LIBRARIES[library]()
    return pytest.mark.skipif(reason is not None, reason=str(reason))


ALL_LIBRARIES = [pytest.param(name, marks=needs(name)) for name in LIBRARIES]
PACKING_LIBRARIES = [library for library in ALL_LIBRARIES if library.values != ("plain",)]


def assert_close(actual, expected, tolerance, what=""):
    """Within ``tolerance`` of the expected tensor's largest value, with NaN in the same places."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, what
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * largest, err_msg=what)


def assert_same_results(actual, expected, tolerance):
    assert actual.keys() == expected.keys()
    for name, value in expected.items():
        assert actual[name].dtype == value.dtype, name
        assert_close(actual[name], value, tolerance, name)


@contextlib.contextmanager
def events(kind=plugin.KernelEvent):
    seen = []
    with plugin.listen(lambda event: isinstance(event, kind) and seen.append(event)):
        yield seen


class Calls(io.Dataset):
    """A data set whose sample ``i`` is ``function(i)``."""

    def __init__(self, function, length=100):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


def fallbacks(kernel_events):
    return [event.op for event in kernel_events if event.fallback]


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=1200,
    )


def cli(*arguments, cwd=None, **environment):
    return python("-m", "paddle_ref", *arguments, cwd=cwd, **environment)
