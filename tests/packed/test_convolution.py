"""The packed convolution and FC against the specification, and the blocked layout between them."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_close, events, python

import paddle_ref as paddle
from paddle_ref import plugin
from paddle_ref.eager.apply import apply
from paddle_ref.kernels.fused import ACTIVATIONS, Activation

F = paddle.nn.functional
fc, fused_conv2d, fused_conv2d_transpose, squeeze_excitation_block = (
    functools.partial(apply, op)
    for op in ("fc", "fused_conv2d", "fused_conv2d_transpose", "squeeze_excitation_block")
)
CHANNELS = st.sampled_from([1, 3, 8, 17, 64, 72, 128])
PAIRS = {top: st.tuples(st.integers(1, top), st.integers(1, top)) for top in (2, 3, 5, 17)}
EPILOGUES = st.builds(
    Activation, st.sampled_from(list(ACTIVATIONS)), *[st.sampled_from([0.25, 1.0, -0.5])] * 4
)


def random(*shape):
    return paddle.randn(shape)


def assert_libraries_agree(function, *tensors, **attrs):
    with paddle.kernel_hint(library="plain"):
        expected = function(*tensors, **attrs).numpy()
    with events() as calls:
        actual = function(*tensors, **attrs).numpy()
    assert [c.key.library for c in calls if c.op == function.args[0]] == ["simd"]
    np.testing.assert_allclose(actual, expected, rtol=2e-5, atol=2e-5)
    assert actual.shape == expected.shape


@settings(max_examples=200)
@given(st.data())
def test_convolution_equals_the_specification(data):
    draw = data.draw
    kind = draw(st.sampled_from(["dense", "depthwise", "grouped"]))
    groups = {"dense": 1, "depthwise": draw(CHANNELS), "grouped": draw(st.integers(2, 4))}[kind]
    depth, filters = (1, 1) if kind == "depthwise" else (draw(CHANNELS), draw(CHANNELS))
    taps, dilations, spare = draw(PAIRS[5]), draw(PAIRS[2]), draw(PAIRS[17])
    size = [(t - 1) * d + s for t, d, s in zip(taps, dilations, spare, strict=True)]
    layout = draw(st.sampled_from(["NCHW", "NCHW", "NHWC"]))
    sizes = dict(zip("NCHW", [draw(st.integers(0, 3)), depth * groups, *size], strict=True))
    x = random(*(sizes[axis] for axis in layout))
    weight = random(filters * groups, depth, *taps) / (depth * taps[0] * taps[1]) ** 0.5
    attrs = {
        "strides": draw(PAIRS[3]),
        "paddings": draw(st.lists(st.integers(0, 3), min_size=4, max_size=4)),
        "dilations": dilations,
        "groups": groups,
        "data_format": layout,
    }
    shape = [draw(st.sampled_from([n, n, n, 1])) for n in fused_conv2d(x, weight, **attrs).shape]
    bias = draw(st.sampled_from([None, random(len(weight))]))
    residual = draw(st.sampled_from([None, random(*shape)]))
    tensors = (x, weight, bias, residual)
    assert_libraries_agree(fused_conv2d, *tensors, **attrs, activation=draw(EPILOGUES))


@settings(max_examples=60)
@given(st.integers(0, 2), CHANNELS, CHANNELS, PAIRS[17], PAIRS[3], st.booleans(), EPILOGUES)
def test_transposed_convolution_equals_the_specification(
    batch, channels, filters, size, taps, has_bias, activation
):
    x, weight = random(batch, channels, *size), random(channels, filters, *taps) / channels**0.5
    bias = random(filters) if has_bias else None
    assert_libraries_agree(fused_conv2d_transpose, x, weight, bias, activation=activation)


@settings(max_examples=60)
@given(st.integers(0, 3), CHANNELS, CHANNELS, PAIRS[17], st.booleans(), EPILOGUES, EPILOGUES)
def test_squeeze_excitation_equals_the_specification(
    batch, channels, squeezed, size, has_bias, first, second
):
    tensors = [random(batch, channels, *size)]
    for filters, depth in [(squeezed, channels), (channels, squeezed)]:
        tensors += [
            random(filters, depth, 1, 1) / depth**0.5,
            random(filters) if has_bias else None,
        ]
    assert_libraries_agree(squeeze_excitation_block, *tensors, first=first, second=second)


def test_weights_that_do_not_suit_the_image_never_reach_compiled_code():
    x, weight = random(1, 3, 2, 2), random(2, 3, 1, 1)
    with pytest.raises(ValueError, match="does not have 2 channels"):
        fused_conv2d_transpose(x, weight)
    with pytest.raises(ValueError, match=r"must have the shape \[3, 2, 1, 1\]"):
        squeeze_excitation_block(x, weight, None, weight, None)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "image, filters, groups",
    [
        ((1, 64, 40, 40), (96, 64, 3, 3), 1),
        ((1, 512, 7, 7), (192, 512, 3, 3), 1),
        ((2, 480, 21, 21), (128, 480, 1, 1), 1),
        ((1, 1024, 14, 14), (64, 1024, 1, 1), 1),
        ((1, 192, 40, 40), (192, 1, 5, 5), 192),
    ],
)
def test_layers_that_need_strips_slices_and_threads(image, filters, groups, threads):
    weight = random(*filters) / np.prod(filters[1:]) ** 0.5
    with threadpoolctl.threadpool_limits(threads):
        tensors = (random(*image), weight, random(filters[0]))
        assert_libraries_agree(fused_conv2d, *tensors, groups=groups, activation=Activation("relu"))


def test_callers_that_share_the_helpers_each_get_their_own_result(monkeypatch):
    from paddle_ref.packed.simd import team

    dense, depthwise = random(128, 64, 3, 3), random(128, 1, 3, 3)
    images = [random(1, 64, size, size) for size in (7, 20, 31, 40)] * 10

    def two_layers(x):
        return fused_conv2d(fused_conv2d(x, dense), depthwise, groups=128).numpy()

    with threadpoolctl.threadpool_limits(1):
        alone = list(map(two_layers, images))
    monkeypatch.setattr(team, "allowed_threads", lambda: 5)  # likely more than there are cores
    with ThreadPoolExecutor(4) as callers:
        for together, expected in zip(callers.map(two_layers, images), alone, strict=True):
            np.testing.assert_array_equal(together, expected)


def test_python_exits_cleanly_while_a_helper_lingers():
    code = (
        "import paddle_ref as p; from paddle_ref.eager.apply import apply;"
        "x = apply('fused_conv2d', p.ones([1, 64, 40, 40]), p.ones([64, 64, 3, 3]));"
        "print(x.numpy().min())"
    )
    done = python("-c", code, OMP_NUM_THREADS="2")
    assert (done.returncode, done.stdout, done.stderr) == (0, "576.0\n", "")


@given(st.integers(0, 20), CHANNELS, st.sampled_from([1, 10, 64, 200]), EPILOGUES)
def test_fc_equals_the_specification(rows, depth, width, activation):
    x = random(3, depth, rows, 2).transpose([2, 3, 0, 1])
    weight = random(3 * depth, width) / depth**0.5
    assert_libraries_agree(fc, x, weight, random(width), in_num_col_dims=2, activation=activation)


@pytest.mark.parametrize("kind", ACTIVATIONS)
def test_nan_comes_through_every_activation(kind):
    x = paddle.to_tensor([[np.nan], [1.0]], "float32")
    out = fc(x, paddle.ones([1, 1]), activation=Activation(kind, 0.2, 0.5))
    assert np.isnan(out.numpy()).ravel().tolist() == [True, False]


def test_a_residual_broadcasts_as_in_a_sum_or_is_refused():
    tensors = (random(1, 2, 1, 4), random(3, 2, 1, 1), None)
    assert_libraries_agree(fused_conv2d, *tensors, random(2, 1, 5, 4))
    with pytest.raises(ValueError, match="cannot be broadcast"):
        fused_conv2d(*tensors, random(1, 3, 1, 5))


def test_a_weight_is_packed_once_and_again_after_a_write():
    weight = random(8, 3, 3, 3)
    with events(plugin.PackEvent) as packs:
        before = [fused_conv2d(paddle.ones([1, 3, n, n]), weight).numpy() for n in (3, 9)]
        assert len(packs) == 1
        weight.scale_(2.0)
        assert_close(fused_conv2d(paddle.ones([1, 3, 3, 3]), weight).numpy(), 2 * before[0], 1e-6)
    assert len(packs) == 2


def test_an_image_stays_blocked_from_one_convolution_to_the_next():
    with events(plugin.TransformEvent) as transforms:
        x = fused_conv2d(random(1, 3, 8, 8), random(128, 3, 1, 1))
        x = F.max_pool2d(x * F.adaptive_avg_pool2d(x, 1) + x, 2)
        fused_conv2d(x, random(4, 128, 1, 1)).flatten()
    assert [(t.op, t.target.layout) for t in transforms] == [
        ("fused_conv2d", "NCHWc"),
        ("flatten", "NCHW"),
    ]


@pytest.mark.parametrize("channels", [6, 128])
@pytest.mark.parametrize(
    "use",
    [
        lambda x: x + x.mean(1, keepdim=True),
        lambda x: x * paddle.arange(6.0),
        lambda x: paddle.ones([2, 1, 1, 1, 1]) * x,
        lambda x: x * fused_conv2d(x, paddle.ones([1, x.shape[1], 1, 1])),
        lambda x: x + x.astype("float64"),
        lambda x: x[:, 1:3, 2],
        lambda x: paddle.concat([x, x], 1),
        lambda x: paddle.concat([x, x], -2),
        lambda x: paddle.concat([x] * 32, 1),
        lambda x: F.softmax(x, 1),
        lambda x: F.avg_pool2d(x, 3, 2, 1, exclusive=False),
        lambda x: F.max_pool2d(x, 3, 2, 1, ceil_mode=True),
        lambda x: F.max_pool2d(x, 2, return_mask=True)[0],
        lambda x: F.max_pool2d(x, 2, data_format="NHWC"),
        lambda x: F.adaptive_avg_pool2d(x, 2),
        lambda x: F.interpolate(x, scale_factor=2),
        lambda x: F.interpolate(x, size=[7, 3], mode="bilinear"),
        lambda x: F.interpolate(x, scale_factor=2, data_format="NHWC"),
        lambda x: F.conv2d_transpose(x, paddle.ones([x.shape[1], 2, 2, 2]), stride=2),
        lambda x: x.to("mlu") + x,
    ],
)
def test_any_op_reads_a_blocked_image_rightly(use, channels):
    blocked = fused_conv2d(random(2, 3, 5, 6), random(channels, 3, 1, 1))
    assert_close(use(blocked).numpy(), use(paddle.to_tensor(blocked.numpy())).numpy(), 1e-5)
