"""A kernel works on whole arrays, so more elements do not make it run more Python."""

import re
import sys

import pytest
from support import ROOT

import paddle_ref as paddle
from paddle_ref.tools.conform.case import Floats
from paddle_ref.tools.conform.cases import CASES

# Functions of one matrix, which take any shape.
ELEMENT_WISE = [
    case
    for case in CASES
    if len(case.inputs) == 1 and type(case.inputs[0]) is Floats and case.name.endswith("([3, 4])")
] + [case for case in CASES if case.name.endswith("([5, 8])")]


def python_steps(case, shape):
    larger = case._replace(inputs=[case.inputs[0]._replace(shape=shape)])
    arrays, steps = larger.arrays(), []
    larger.run(paddle, arrays)  # this fills the caches
    sys.setprofile(lambda *event: steps.append(None))
    try:
        larger.run(paddle, arrays)
    finally:
        sys.setprofile(None)
    return len(steps)


@pytest.mark.parametrize("case", ELEMENT_WISE, ids=lambda case: case.name)
def test_more_elements_need_no_more_python(case):
    assert python_steps(case, (50, 60)) < python_steps(case, (5, 6)) + 50


def test_no_kernel_hands_its_elements_to_python():
    """Such a loop runs in C, so that the test above would not see it."""
    sources = (ROOT / "paddle_ref/kernels").rglob("*.py")
    pattern = re.compile(r"np\.(vectorize|fromiter|frompyfunc|nditer|ndenumerate|apply_along)")
    assert [path.name for path in sources if pattern.search(path.read_text("utf-8"))] == []
