"""``create_graph`` runs each gradient kernel's own source on tensors."""

from dataclasses import replace

import numpy as np
import pytest
from support import assert_close, events, fallbacks

import paddle_ref as paddle
from paddle_ref.dispatch.registry import KERNELS
from paddle_ref.kernels.define import GRADIENTS
from paddle_ref.tools.conform.case import Floats, weights
from paddle_ref.tools.conform.cases import BEYOND_PADDLE, CASES

F = paddle.nn.functional
FIRST_ORDER_ONLY = {
    *("rnn", "cumprod", "svdvals", "put_along_axis", "warpctc"),
    *("grid_sample", "deformable_conv", "roi_align"),
}
DIFFERENTIABLE = [c for c in (*CASES, *BEYOND_PADDLE) if any(type(i) is Floats for i in c.inputs)]


def slopes(case, arrays, **options):
    """The inputs, and the gradients of a loss that is curved, so that `out_grad` varies too."""
    paddle.seed(0)
    tensors, outputs = case.forward(paddle, arrays)
    inputs = [tensor for tensor in tensors if not tensor.stop_gradient]
    outputs = [out for out in outputs if not out.stop_gradient]
    seeds = [(out * paddle.to_tensor(weights(out.shape), out.dtype)).sin() for out in outputs]
    grads = paddle.grad(outputs, inputs, seeds, allow_unused=True, **options) if outputs else []
    return inputs, grads


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=lambda case: case.name)
def test_second_derivatives_equal_differences_of_the_first(case):
    arrays, random = case.arrays("float64"), np.random.default_rng(3)
    with events() as seen:
        _, plain = slopes(case, arrays)
    if refused := FIRST_ORDER_ONLY & {event.op for event in seen}:
        with pytest.raises(NotImplementedError, match=f"not implemented for {refused.pop()}"):
            slopes(case, arrays, create_graph=True)
        return
    inputs, recorded = slopes(case, arrays, create_graph=True)
    assert [grad is None for grad in recorded] == [grad is None for grad in plain]
    reached = [position for position, grad in enumerate(plain) if grad is not None]
    for position in reached:
        assert_close(recorded[position].numpy(), plain[position].numpy(), 1e-12)

    # The Hessian is symmetric, so backward along a direction gives the change along it.
    directions = [random.uniform(-1, 1, x.shape) * (i in reached) for i, x in enumerate(inputs)]
    terms = [(recorded[i] * paddle.to_tensor(np.asarray(directions[i]))).sum() for i in reached]
    if terms:
        sum(terms).backward()

    def moved(step):
        steps = iter(directions)
        pairs = zip(case.inputs, arrays, strict=True)
        return slopes(case, [a + step * next(steps) if type(i) is Floats else a for i, a in pairs])[
            1
        ]

    after, before = moved(1e-6), moved(-1e-6)
    for i in reached:
        second = np.zeros(inputs[i].shape) if inputs[i].grad is None else inputs[i].grad.numpy()
        expected = (after[i].numpy() - before[i].numpy()) / 2e-6
        np.testing.assert_allclose(
            second, expected, 1e-5, 1e-6 * max(abs(expected).max(initial=0), 1)
        )


def test_the_cases_reach_every_gradient():
    with events() as seen:
        for case in DIFFERENTIABLE:
            slopes(case, case.arrays("float64"))
    assert {gradient.op for gradient in GRADIENTS.values()} <= {event.op for event in seen}


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.tanh() * x.flip(0) ** 3 / x.exp().sum(),
        lambda x: F.gelu(x[[0, 0, 1]]).cumsum(1)[:, ::2] @ x.T[1:],
        lambda x: F.cross_entropy(x * x, paddle.to_tensor([2, 0])),
        lambda x: F.layer_norm(x, 3, x[0], x[1]).sin(),
        lambda x: F.batch_norm(
            x.T, x[:, 0].detach() * 0, x[:, 0].detach() * 0, training=True
        ).sin(),
        lambda x: F.max_pool2d(F.conv2d(x[None, None], x[None, None], padding=1), 2, 1) ** 2,
    ],
)
def test_third_derivatives(function):
    start, direction = np.random.default_rng(0).uniform(0.5, 1.5, (2, 2, 3))

    def derivative(values, order):
        x = paddle.to_tensor(values, stop_gradient=False)
        y = function(x).sum()
        for _ in range(order):
            y = (paddle.grad(y, x, create_graph=True)[0] * paddle.to_tensor(direction)).sum()
        return y.item()

    after, before = (derivative(start + step * direction, 2) for step in (1e-6, -1e-6))
    assert derivative(start, 3) == pytest.approx((after - before) / 2e-6, rel=1e-6)


def test_derivatives_of_a_polynomial_end_in_zero():
    y = (x := paddle.to_tensor([0.0, 2.0], stop_gradient=False)) ** 2
    found = [(y := paddle.grad(y, x, create_graph=True)[0]).tolist() for _ in range(4)]
    assert found == [[0, 4], [2, 2], [0, 0], [0, 0]]


def penalty(paddle, gate, dtype="float32", data_format="NCHW"):
    """The gradients of a critic's weights, under a penalty on the gradient of its input."""
    random, F = np.random.default_rng(0), paddle.nn.functional
    shapes = (4, 5, 5, 5), (3, 5, 3, 3), (3,), (3,)
    x, *weights = (
        paddle.to_tensor(random.normal(size=shape).astype(dtype), stop_gradient=False)
        for shape in shapes
    )
    y = F.conv2d(x, weights[0], None, 2, 1, data_format=data_format)
    running = paddle.zeros([3], dtype), paddle.ones([3], dtype)
    y = F.batch_norm(y, *running, *weights[1:], training=True, data_format=data_format)
    (slope,) = paddle.grad(getattr(F, gate)(y).square().sum(), x, create_graph=True)
    (slope.square().sum([1, 2, 3]).sqrt() - 1).square().mean().backward()
    return [weight.grad.numpy() for weight in weights]


@pytest.mark.parametrize("gate", ["leaky_relu", "tanh", "sigmoid", "silu"])
def test_a_gradient_penalty_equals_real_paddles(oracle, gate):
    pairs = zip(penalty(paddle, gate, "float64"), penalty(oracle, gate, "float64"), strict=True)
    for ours, theirs in pairs:
        assert_close(ours, theirs, 1e-6)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
def test_a_gradient_penalty_stays_on_the_card(device, data_format):
    with events() as seen:
        actual = penalty(paddle, "tanh", data_format=data_format)
    assert not fallbacks(seen)
    paddle.set_device("cpu")
    for got, wanted in zip(actual, penalty(paddle, "tanh", "float64", data_format), strict=True):
        assert_close(got, wanted, 2e-3 if "xpu" in device else 1e-4)


def test_mixed_precision_keeps_each_gradient_in_its_dtype():
    paddle.set_device("mlu")
    layer, x = paddle.nn.Linear(4, 3), paddle.rand([2, 4], requires_grad=True)
    with paddle.amp.auto_cast():
        y = layer(x).tanh().astype("float32").sum()
        (recorded,) = paddle.grad(y, x, create_graph=True)
    assert recorded.dtype == paddle.float32
    assert_close(recorded.numpy(), paddle.grad(y, x, retain_graph=True)[0].numpy(), 2e-3)
    recorded.square().sum().backward()
    assert layer.weight.grad.dtype == paddle.float32 and layer.weight.grad.abs().min() > 0


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda x, out_grad: out_grad * np.i0(x), "NumPy's i0"),
        (lambda x, out_grad: out_grad * np.cbrt(x), "NumPy's cbrt"),
        (lambda x, out_grad: np.zeros(2).__setitem__(..., out_grad), "without `like`"),
    ],
)
def test_a_source_that_cannot_be_recorded_raises(monkeypatch, source, cause):
    monkeypatch.setitem(KERNELS, "sin_grad", [replace(KERNELS["sin_grad"][-1], function=source)])
    x = paddle.ones([2], requires_grad=True)
    with pytest.raises(NotImplementedError, match=f"for sin: .*{cause}"):
        paddle.grad(x.sin(), x, create_graph=True)
