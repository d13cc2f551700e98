"""The ``simd`` kernels of large eager calls, against the specification."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import events, needs, python

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref import nn
from paddle_ref.dispatch.variants import FOR_LARGE
from paddle_ref.packed.simd import team

pytestmark = needs("simd")


def assert_libraries_agree(function, *arrays):
    """Asked for by name, ``simd`` also takes small calls. Returns the kernels that it ran."""
    results = []
    for library in ("plain", "simd"):
        paddle.seed(0)
        tensors = [paddle.to_tensor(array, stop_gradient=False) for array in arrays]
        with paddle.kernel_hint(library=library), events() as seen:
            out = function(*tensors)
            if not out.stop_gradient:
                out.backward(paddle.randn(out.shape))
        results.append([out.numpy(), *(t.grad.numpy() for t in tensors if t.grad is not None)])
    for expected, got in zip(*results, strict=True):
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=1e-30)
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=2e-5 * largest)
    return {event.op for event in seen if event.key.library == "simd"}


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


@given(
    st.tuples(*[st.integers(1, 3)] * 7),
    st.tuples(*[st.integers(0, 3)] * 4),
    st.sampled_from([(1, 1), (3, 7), (70, 20)]),
    st.sampled_from([7, 18, 33]),
)
def test_convolution(small, padding, widths, size):
    batch, rows, columns, *steps = small
    ran = assert_libraries_agree(
        lambda x, w: F.conv2d(x, w, None, steps[:2], list(padding), steps[2:]),
        normal(batch, widths[0], 8, size),
        normal(widths[1], widths[0], rows, columns),
    )
    assert ran == {"conv2d", "conv2d_grad"}


def updated(kind, **options):
    def step(x):
        parameter = paddle.create_parameter(x.shape, "float32")
        optimizer = kind(0.1, parameters=[parameter], **options)
        for scale in (1.0, -0.3):
            parameter.grad = x.detach() * scale
            optimizer.step()
        return parameter.detach()

    return step


CALLS = {
    "batch_norm": lambda x: nn.BatchNorm2D(5, weight_attr=nn.initializer.Normal())(x + 30),
    "layer_norm": lambda x: nn.LayerNorm(x.shape[2:], weight_attr=nn.initializer.Normal())(x + 9),
    "layer_norm without weights": lambda x: F.layer_norm(x.transpose([0, 1, 3, 2]), 9),
    "softmax": lambda x: F.softmax(paddle.where(x < -1, paddle.full_like(x, -np.inf), x * 30)),
    "gelu": lambda x: F.gelu(x * 4),
    "relu_grad": F.relu,
    "dropout": lambda x: F.dropout(x, 0.3),
    "momentum": updated(paddle.optimizer.Momentum, use_nesterov=True),
    "momentum, plainly": updated(paddle.optimizer.Momentum),
    "adam": updated(paddle.optimizer.Adam),
    "adamw": updated(paddle.optimizer.AdamW, weight_decay=0.5),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("threads", [1, 3])
def test_the_other_kernels(name, threads, monkeypatch):
    monkeypatch.setattr(team, "size_for", lambda *_: threads)
    ran = assert_libraries_agree(CALLS[name], normal(3, 5, 9, 67))
    op = name.split()[0].strip(",")
    assert ran == {op, f"{op}_grad"} & FOR_LARGE.keys()


def test_threads_share_a_convolution(monkeypatch):
    monkeypatch.setattr(team, "size_for", lambda *_: 3)
    assert_libraries_agree(
        lambda x, w: F.conv2d(x, w, padding=1), normal(2, 70, 15, 15), normal(9, 70, 3, 3)
    )


def test_gelu_keeps_its_digits_in_the_tails():
    x = paddle.to_tensor([-12.0, -5, -1e-20, 0, 1e-20, 5, 1e30, np.nan, np.inf])
    with paddle.kernel_hint(library="simd"):
        fast = F.gelu(x).numpy()
    np.testing.assert_allclose(fast, F.gelu(x).numpy(), rtol=5e-5)


def test_size_decides_on_every_device_and_plain_can_be_asked_for(device):
    def library(side):
        return paddle.explain(F.layer_norm, paddle.ones([side, side]), side)[-1].chosen.library

    assert (library(8), library(600)) == ("plain", "simd")
    with paddle.kernel_hint(library="plain"):
        assert library(600) == "plain"


def test_a_small_training_does_not_load_the_compiler():
    source = """
import sys, paddle_ref as paddle
model = paddle.vision.models.LeNet()
model(paddle.ones([64, 1, 28, 28])).mean().backward()
paddle.optimizer.Adam(parameters=model.parameters()).step()
print("numba" in sys.modules)"""
    assert python("-c", source).stdout == "False\n"
