"""Each known difference is real, and covers no ordinary call."""

import numpy as np
import pytest
from support import ROOT, events

import paddle_ref as paddle
from paddle_ref.bridge.differences import CONVENTIONS, CPU_FAULTS
from paddle_ref.tools.replay import Kind, check_call

pytestmark = pytest.mark.xdist_group("bridge")
F = paddle.nn.functional


def leaf(values, dtype="float32"):
    return paddle.to_tensor(np.array(values), dtype, stop_gradient="float" not in dtype)


def image(*shape, dtype="float32"):
    return leaf(np.random.default_rng(0).normal(size=shape), dtype)


def from_a_state():
    layer = paddle.nn.LSTM(2, 3, direction="bidirect")
    return layer(image(2, 3, 2), (image(2, 2, 3), image(2, 2, 3)), leaf([1, 3], "int64"))[0]


def write_after_reshaping():
    x = paddle.ones([])
    view = x.reshape([1])
    x.scale_(2.0)
    return view


EXAMPLES = {
    "pass over a NaN": lambda: F.relu(leaf([np.nan] * 16)),
    "At exactly 0": lambda: F.leaky_relu(leaf([0.0])),
    "clips a logit": lambda: F.log_softmax(leaf([0.0, -99.0])),
    "wholly in the padding": lambda: F.avg_pool2d(image(1, 1, 3, 3), 1, 2, 1),
    "empty batch": lambda: paddle.nn.BatchNorm2D(2)(image(0, 2, 3, 3)),
    "mean pool": lambda: F.avg_pool2d(image(1, 1, 3, 3, dtype="float64"), 3),
    "sampling positions": lambda: F.interpolate(
        image(1, 1, 5, 7, dtype="float64"), [8, 3], None, "bilinear"
    ),
    "silu is NaN": lambda: F.silu(leaf([-100.0])),
    "infinite input": lambda: leaf([np.inf]).abs(),
    "ragged lengths": from_a_state,
    "rounds the factor": lambda: leaf([0.25], "float16") * 65536,
    "in bfloat16": lambda: F.interpolate(image(4, 4, 5, 7, dtype="bfloat16"), None, 8, "bicubic"),
    "mean of integers": lambda: leaf([2**24 + 1], "int64").mean(),
    "constants in float32": lambda: F.selu(image(9, dtype="float64")),
    "1 / p in float32": lambda: paddle.linalg.norm(image(9, dtype="float64"), 3, 0),
    "a factor is zero": lambda: leaf([0.0, 2.0]).prod(),
    "Without a weight": lambda: F.group_norm(image(2, 4, 3, 3), 2) * image(2, 4, 3, 3),
    "widens an aligned box": lambda: paddle.vision.ops.roi_align(
        image(1, 1, 4, 4), paddle.to_tensor([[1.0, 1, 1.3, 1.3]]), leaf([1], "int32"), 2
    ),
    "a list of variances": lambda: paddle.vision.ops.box_coder(
        paddle.to_tensor([[0, 0, 4, 4]], "float64"),
        [0.1, 0.1, 0.2, 0.2],
        paddle.ones([1, 1, 4], "float64"),
        "decode_center_size",
    ),
}


def verdicts(call):
    found = []

    def check(event):
        if isinstance(event, paddle.plugin.KernelEvent):
            found.append(check_call(event).verdict)

    with paddle.plugin.listen(check):
        out = call()
        if not out.stop_gradient:
            out.backward()
    return found


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("words", EXAMPLES)
def test_it_is_real(bridge, words):
    found = verdicts(EXAMPLES[words])
    assert any(each.kind is Kind.KNOWN and words in each.reason for each in found)
    assert not any(each.kind is Kind.WRONG for each in found)


def test_a_reshaped_scalar_is_a_copy(bridge):
    assert write_after_reshaping().tolist() == [1]
    paddle.set_device("cpu")
    assert write_after_reshaping().tolist() == [2]


def test_each_has_an_example_and_stands_in_the_guide():
    guide = " ".join((ROOT / "docs/check_card.md").read_text().split())
    for known in (*CONVENTIONS, *CPU_FAULTS):
        assert any(words in known.explanation for words in [*EXAMPLES, "without axes"])
        assert f"`{known.ops[0]}`" in guide


def test_none_excuses_an_ordinary_step(bridge):
    paddle.set_device("cpu")
    layers = paddle.nn.Conv2D(1, 2, 3), paddle.nn.BatchNorm2D(2), paddle.nn.MaxPool2D(2)
    lstm = paddle.nn.LSTM(2, 3, direction="bidirect")
    with events() as seen, paddle.kernel_hint(library="plain"):
        x = F.relu(paddle.nn.Sequential(*layers)(image(2, 1, 6, 6)))
        x = F.interpolate(F.silu(x), [3, 2], mode="bilinear").mean(1)
        out = lstm(x, sequence_length=leaf([2, 3], "int64"))[0]
        F.cross_entropy(out.max(1), leaf([0, 1], "int64")).backward()
    for event in seen:
        arrays = [tensor and tensor.data for tensor in event.inputs]
        assert bridge.known_difference(event.op, arrays, event.attrs) is None
