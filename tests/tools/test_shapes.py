import re

import pytest

from paddle_ref.core.errors import InvalidArgument
from paddle_ref.inference.graph import Graph, Type
from paddle_ref.tools.shapes import given_shapes


def model_with(*inputs):
    return Graph(inputs, {}, (), dict.fromkeys(inputs, Type("float32", (-1, 3, -1))))


@pytest.mark.parametrize(
    "text", ["x=1,3,8", "1,3,8", "=1,3,8", "x=1x3x8", "x=[1, 3, 8]", "x= 1 ,03,\t8 ", "1 x 3 x 8"]
)
def test_each_spelling_gives_the_same_shape(text):
    assert given_shapes([text], model_with("x")) == {"x": (1, 3, 8)}


def test_a_name_may_have_an_equals_sign_and_a_batch_may_be_empty():
    shapes = given_shapes(["a=b=0,3,8", "x=2,3,4"], model_with("x", "a=b"))
    assert shapes == {"a=b": (0, 3, 8), "x": (2, 3, 4)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *[(f"x={sizes}", "must look like") for sizes in ("", "-1,3,8", "1,,8", "1 3 8", "9" * 10)],
        ("1,3,8", "The inputs are ['x', 'y'], so write --shape NAME=SIZES."),
        ("z=1,3,8", "Unknown input 'z'"),
        ("y=1,4,8", "'y' is [-1, 3, -1], so not [1, 4, 8]"),
    ],
)
def test_a_bad_shape_is_refused(text, message):
    with pytest.raises(InvalidArgument, match=re.escape(message)):
        given_shapes([text], model_with("x", "y"))
