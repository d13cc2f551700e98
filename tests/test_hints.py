"""A spelling hint mends a slip. It never offers another thing in place of one that Paddle has."""

import operator
import sys

import pytest
from paddles_names import names_of

import paddle_ref as paddle
from paddle_ref.core.errors import paddles_names


def attribute(path):
    return lambda: operator.attrgetter(path)(paddle)


MISLEADING = {
    "Conv3D": attribute("nn.Conv3D"),
    "MarginRankingLos": attribute("nn.MarginRankingLos"),
    "atanh": attribute("atanh"),
    "conv3d": attribute("nn.functional.conv3d"),
    "Adamax": attribute("optimizer.Adamax"),
    "resnext50_32x4d": attribute("vision.models.resnext50_32x4d"),
    "cummax": lambda: paddle.ones([1]).cummax,
    "enable_ipu": lambda: paddle.inference.Config().enable_ipu,
    "gcu": lambda: paddle.set_device("gcu"),
    "gpu:0": lambda: paddle.set_device("gpu:0"),
    "uint32": lambda: paddle.ones([1], "uint32"),
    "FLAGS_use_mkldnn": lambda: paddle.set_flags({"FLAGS_use_mkldnn": True}),
    "pool3d": lambda: paddle.plugin.register_kernel("pool3d", print),
    "stack_fuse_pass": lambda: (
        paddle.inference.Config().pass_builder().append_pass("stack_fuse_pass")
    ),
}


@pytest.mark.parametrize("name", MISLEADING)
def test_a_name_of_paddles_gets_no_hint(name):
    with pytest.raises(Exception, match=name) as caught:
        MISLEADING[name]()
    assert "Did you mean" not in str(caught.value)


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("nn.MSELos", "MSELoss"), ("nn.linear", "Linear"), ("no_gard", "no_grad")],
)
def test_a_slip_gets_its_hint(slip, meant):
    with pytest.raises(AttributeError, match=f"Did you mean '{meant}'"):
        attribute(slip)()


def test_the_list_has_real_paddles_names(oracle):
    """If it lacks some, run ``tests/paddles_names.py``."""
    for kind, names in names_of(oracle).items():
        # Importing a submodule, as other tests may have done, adds its name to the package.
        imported = {name for name in names if f"{kind}.{name}" in sys.modules}
        assert names - imported - paddles_names()[kind] == set(), kind
