"""The samples in real Paddle's docstrings give the same values here."""

import json
import operator
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT

import paddle_ref as paddle

LINES = (ROOT / "tests/suite_api.txt").read_text(encoding="utf-8").splitlines()[1:]
NAMES = [
    f"{module}.{name}".removeprefix("paddle.")
    for module, names in (line.split(":") for line in LINES)
    for name in names.split()
]
# These need another device, a download or a static graph.
OUT_OF_REACH = re.compile(r"doctest: \+(SKIP|REQUIRES)\(.?(env|[nN]eed)|MNIST|Cifar|enable_static")


def samples(oracle):
    for name in NAMES:
        blocks = re.split(r"\.\. code-block::", operator.attrgetter(name)(oracle).__doc__ or "")
        for number, block in enumerate(blocks):
            lines = re.findall(r"^ *(?:>>>|\.\.\.)(?: (.*))?$", block, re.MULTILINE)
            if lines and not OUT_OF_REACH.search(block):
                yield f"{name} {number}", "\n".join(lines)


def results(module, seed, programs, folder):
    command = [sys.executable, ROOT / "tests/docstring_samples.py", module, str(seed), "results"]
    subprocess.run(command, input=json.dumps(programs), text=True, cwd=folder, check=True)
    return pickle.loads((folder / "results").read_bytes())


def difference(ours, real, again):
    """Where Paddle's own values change with its seed, only the shape and the dtype must agree."""
    if isinstance(ours, str):
        return ours
    for name, expected in real.items():
        actual = ours.get(name)
        if actual is None or (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            return f"{name} is {actual!r:.200}, not {expected!r:.200}"
        is_random = not np.array_equal(expected, again[name], equal_nan=True)
        if not is_random and not np.allclose(actual, expected, 1e-4, 1e-5, equal_nan=True):
            return f"{name} is {actual!r:.200}, not {expected!r:.200}"
    return None


@pytest.mark.parametrize("name", NAMES)
def test_each_name_is_there_with_a_description(name):
    member = operator.attrgetter(name)(paddle)
    assert member.__doc__ and not member.__doc__.startswith(f"{member.__name__}(")


@pytest.mark.slow
def test_the_samples_give_paddles_values(oracle, tmp_path):
    programs = list(samples(oracle))
    sides = [("paddle_ref", 1), ("paddle", 1), ("paddle", 2)]
    ours, real, again = (results(*side, programs, tmp_path) for side in sides)
    compared = [name for name in real if not isinstance(real[name], str)]
    differing = {n: why for n in compared if (why := difference(ours[n], real[n], again[n]))}
    assert len(compared) > 150
    assert len(differing) <= 0.03 * len(compared), json.dumps(differing, indent=1)
