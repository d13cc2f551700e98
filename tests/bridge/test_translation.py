"""An ordinary op reaches real Paddle by phi's schema, with no line of its own in the bridge."""

import numpy as np
import pytest
from support import events

import paddle_ref as paddle
from paddle_ref.bridge.by_hand import BY_HAND
from paddle_ref.bridge.by_schema import NO_CALL
from paddle_ref.bridge.translation import named_inputs, translate
from paddle_ref.core.dtype import ALL_DTYPES, float32
from paddle_ref.dispatch.backend import Refused
from paddle_ref.dispatch.registry import CHOICES, KERNELS, OPS
from paddle_ref.eager.apply import apply
from paddle_ref.kernels.define import GRADIENTS, gradient, kernel
from paddle_ref.kernels.lowering import CALLS
from paddle_ref.tools.conform.recording import examples
from paddle_ref.tools.replay import Kind, check_call
from paddle_ref.tools.replay.calls import is_specified

pytestmark = pytest.mark.xdist_group("bridge")
F = paddle.nn.functional


def refusal(call):
    try:
        translate(call.op, named_inputs(call.op, call.inputs, lambda array: array), call.attrs)
    except Refused as why:
        return str(why)
    return None


def test_every_kernel_has_a_call():
    assert set(BY_HAND) <= set(OPS)
    for op in KERNELS:
        dtype = next(dtype for dtype in (float32, *ALL_DTYPES) if is_specified(op, dtype))
        refusals = {refusal(each.call) for each in examples(op, dtype)}
        assert refusals and NO_CALL not in refusals, op


@pytest.fixture
def new_ops():
    before = set(OPS)

    @kernel()
    def celu(x, *, alpha: float = 1.0):
        return np.where(x > 0, x, alpha * np.expm1(x / alpha))

    @gradient(celu)
    def celu_grad(x, out_grad, *, alpha):
        return out_grad * np.where(x > 0, 1, np.exp(x / alpha))

    @kernel()
    def expm1(x):
        return np.expm1(x)

    @gradient(expm1)
    def expm1_grad(out, out_grad):
        return out_grad * (out + 1)

    @kernel()
    def unheard_of(x):
        return x + 1

    yield
    for name in set(OPS) - before:
        for table in (OPS, KERNELS, CALLS, GRADIENTS):
            table.pop(name, None)
    CHOICES.clear()


def verdicts(call, *shape):
    """For each kernel, how real Paddle's results compare with the specification's."""
    found = {}

    def check(event):
        if isinstance(event, paddle.plugin.KernelEvent):
            found[event.op] = check_call(event).verdict.kind

    values = np.random.default_rng(0).normal(size=shape).astype("float32")
    x = paddle.to_tensor(values, stop_gradient=False)
    with paddle.plugin.listen(check):
        out = call(x)
        out.backward(paddle.rand(out.shape))
    return found


def test_a_new_op_needs_no_line(bridge, new_ops):
    found = verdicts(lambda x: apply("expm1", apply("celu", x, alpha=0.5)), 3, 4)
    assert {found[op] for op in ("celu", "celu_grad", "expm1", "expm1_grad")} == {Kind.AGREES}


def test_an_op_that_paddle_lacks_falls_back(bridge, new_ops):
    with events() as seen:
        out = apply("unheard_of", paddle.to_tensor([1.0]))
    assert (seen[0].fallback, out.tolist()) == (NO_CALL, [2])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: F.conv2d(x, paddle.rand([2, 5, 3, 2]), None, 2, "SAME", data_format="NHWC"),
        lambda x: F.max_pool2d(x, 2, ceil_mode=True, data_format="NHWC"),
        lambda x: F.interpolate(x, [4, 7], mode="bilinear", data_format="NHWC"),
        lambda x: F.interpolate(x[0], [3], mode="area"),
        lambda x: F.pad(x, [-1, 2, 1, -2], "replicate"),
        lambda x: F.interpolate(x, paddle.to_tensor([2, 7]), mode="bicubic"),
        lambda x: F.interpolate(x.astype("int64"), scale_factor=2) * x.sum(),
        lambda x: F.max_pool2d(x, 3, 1, "SAME", return_mask=True)[0],
        lambda x: F.layer_norm(x, x.shape, x, x),
        lambda x: paddle.gather(x, paddle.to_tensor(1), 1),
        lambda x: x.repeat_interleave(paddle.to_tensor([2]), 1),
        lambda x: x.astype("int64").clip(min=0) * x.sum(),
        lambda x: paddle.matmul(x, x, transpose_y=True),
        lambda x: paddle.concat(x.split(2, -2), -1),
        lambda x: apply("sum", x, axis=[1], reduce_all=True),
        lambda x: apply("add", x, paddle.rand([3]), axis=1),
        lambda x: apply(
            "strided_slice", x, axes=[1], starts=[2], ends=[3], strides=[1], decrease_axis=[1]
        ),
    ],
)
def test_a_call_that_the_lowering_rewrites(bridge, call):
    assert set(verdicts(call, 2, 3, 4, 5).values()) == {Kind.AGREES}


@pytest.mark.parametrize(
    "index", [(1, None, slice(None, None, -2), [3, 0]), (1, slice(None), None), (slice(0, 0, -1),)]
)
@pytest.mark.parametrize("value", [lambda x: 2.5, lambda x: x[0, 0, 0]])
def test_an_assignment_that_paddle_alone_would_get_wrong(bridge, index, value):
    def results(device):
        x = paddle.to_tensor(np.arange(24.0).reshape(2, 3, 4), place=device, stop_gradient=False)
        out = x * 1
        out[index] = value(x)
        (out * x).sum().backward()
        return out.tolist(), x.grad.tolist()

    assert results("paddle:cpu") == results("cpu")
