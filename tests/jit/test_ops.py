"""Each op, exported with dynamic axes, gives in real Paddle what it gives eagerly here."""

from functools import partial

import numpy as np
import pytest
from support import assert_close

import paddle_ref as paddle
import paddle_ref.nn.functional as F
from paddle_ref.static import InputSpec

P = paddle


def fixed(*shape):
    return P.to_tensor(np.random.default_rng(0).normal(size=shape).astype("float32"))


def assigned(x, index, value):
    y = x + 1
    y[index] = value
    return y


def elementwise(x, ids):
    positive, mask = x.abs() + 0.5, x > 0.3
    unary = "abs cos exp floor ceil neg sign sin square sigmoid tanh isnan isinf isfinite"
    activations = "relu relu6 leaky_relu gelu hardswish hardsigmoid swish silu softmax log_softmax"
    binary = "add subtract multiply divide floor_divide remainder maximum minimum equal not_equal"
    binary += " less_than less_equal greater_than greater_equal allclose equal_all"
    return [
        *(getattr(P, name)(x) for name in unary.split()),
        *(getattr(P, name)(positive) for name in ("log", "sqrt", "rsqrt")),
        *(getattr(F, name)(x * 4) for name in activations.split()),
        *(getattr(P, name)(x, positive) for name in binary.split()),
        *(F.gelu(x, approximate=True), F.softmax(x, 1), F.leaky_relu(x, 0.3)),
        *(x**2, positive**x, 2**x, 1 - x, x.scale(2, 1, bias_after_scale=False)),
        *(x.clip(-0.2, 0.4), x.clip(min=0), x.clip(max=0), ids.clip(1, 2)),
        *(mask & (x < 1), mask | (x < -1), ~mask, mask.astype("int32"), x + x.astype("float64")),
        *(P.where(mask, x, 0.0), x.masked_fill(mask[:, :1], float("-inf")), x.clone()),
        *(ids * 1_000_000_007 + 123_456_789, ids // 2, ids % 2, ids / 2),
        *(x @ fixed(4, 2), P.matmul(x, x, transpose_y=True), P.bmm(x, x.transpose([0, 2, 1]))),
        F.dropout(x, 0.25, training=False, mode="downscale_in_infer"),
    ]


def reductions(x, ids):
    names = ("sum", "mean", "max", "min", "logsumexp", "var", "std", "argmax", "argmin")
    return [
        *(getattr(P, name)(x, axis) for name in names for axis in (None, 1)),
        *(x.sum([0, 1], keepdim=True), x.argmax(-1, keepdim=True), (x > 0).sum(1), ids.sum()),
        *((x > -1).all(1), (x > 1).any(), x.cumsum(1), ids.cumsum()),
        *(*x.topk(2), *x.topk(1, axis=1, largest=False), x.sort(1), x.argsort(-1, True)),
    ]


def shapes(x, ids):
    batch, steps, _ = x.shape
    return [
        *(x.reshape([batch, -1]), x.reshape([batch * steps, 2, 2]), x.reshape([steps, batch, 4])),
        *(x.reshape([P.shape(x)[1], P.shape(x)[0], -1]), P.shape(x), P.numel(x)),
        *(x.flatten(1), x.transpose([2, 0, 1]), x.unsqueeze([0, 2]), x[:, :1].squeeze(1)),
        *(P.concat([x, x * 2], 1), P.stack([x, x], -1), *x.split(2, -1), *x.split([1, -1], 1)),
        *(x.tile([1, 2, 1]), fixed(1, 4).tile([batch, 1]), fixed(1, 4).expand([batch, steps, -1])),
        *(x.flip([0, 1]), x.tril(), x.triu(1), *x.unbind(-1), x, x),
    ]


def indexing(x, ids):
    steps = x.shape[1]
    return [
        *(x[0], x[:, -1], x[:, 1:], x[..., None, 1:3], x[:, ::2], x[0, ::2, None], x[:, ::-1]),
        *(x[:, -2::-2], x[:, : steps // 2], x[:, (steps + 1) // 3 :], x[:, steps - 1]),
        *(fixed(2000, 4)[:steps], x[..., [3, -1, 0]], fixed(5, 4)[ids], P.slice(x, [2], [1], [3])),
        *(P.gather(x, ids[0], 2), P.index_select(x, ids[0], 2), F.one_hot(ids, 5)),
        *(F.embedding(ids, fixed(5, 3), padding_idx=1), x[:, [0, 0], [1, 2]]),
        *(x[P.arange(x.shape[0]), ids[:, 0]], x.take_along_axis(ids.unsqueeze(-1), 2)),
        *(assigned(x, (slice(None), 0), 7), assigned(x, (..., slice(0, 4, 2)), x[..., :2])),
        *(assigned(x, (..., [1, 2]), 0.5), assigned(x, ..., x[0]), (x + 1).add_(x).scale_(2)),
    ]


def creation(x, ids):
    batch, steps, _ = x.shape
    return [
        *(P.zeros([batch, 3]), P.ones([P.shape(x)[0], 2 * steps + 1], "int32"), P.zeros_like(x)),
        *(P.full([2], steps), P.full_like(ids, 3), P.full([steps], float("nan")), P.eye(steps)),
        *(P.arange(steps), P.arange(1, steps, 2, "float32"), P.linspace(0, 1, steps)),
        *(x / steps, x * batch + len(x), x + fixed(4), P.to_tensor([batch, 2, steps - 1])),
    ]


def losses(x, ids):
    lengths = P.full([x.shape[0]], x.shape[1], "int64")
    return [
        *(F.cross_entropy(x, ids), F.cross_entropy(x, F.softmax(x), soft_label=True)),
        *(F.mse_loss(x, x * 2), F.label_smooth(x), F.layer_norm(x, 4, fixed(4), fixed(4))),
        *P.text.viterbi_decode(x, fixed(4, 4), lengths),
    ]


def images(x):
    last = x.transpose([0, 2, 3, 1])
    mean, variance = fixed(4), fixed(4).abs()
    return [
        *(
            F.conv2d(x, fixed(2, 4, 3, 3), fixed(2), 2, p)
            for p in (1, "SAME", "VALID", [0, 1, 2, 1])
        ),
        F.conv2d(x, fixed(4, 1, 3, 3), groups=4, dilation=2),
        F.conv2d(last, fixed(2, 2, 3, 3), fixed(2), groups=2, data_format="NHWC"),
        F.conv2d_transpose(x, fixed(4, 2, 3, 3), stride=2, padding=1, output_padding=1),
        F.conv2d_transpose(x, fixed(4, 2, 2, 2), fixed(2), stride=2),
        *(F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 2, ceil_mode=True)),
        *(F.avg_pool2d(x, 3, 2, "SAME"), F.avg_pool2d(x, 3, 2, 1, exclusive=False)),
        *(F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, [3, None])),
        *(F.avg_pool2d(last, 2, data_format="NHWC"), *F.max_pool2d(x, 2, return_mask=True)),
        *(
            F.batch_norm(x, mean, variance, mean, mean),
            F.batch_norm(x.mean([2, 3]), mean, variance),
        ),
        F.batch_norm(last, mean, variance, data_format="NHWC"),
    ]


def resizing(x):
    half, modes = x[:, :, ::2, ::2], ("nearest", "bilinear", "bicubic", "area")
    return [
        *(F.interpolate(x, [5, 6], mode=mode) for mode in modes),
        *(F.interpolate(x, scale_factor=1.5, mode=mode) for mode in modes[:3]),
        F.interpolate(half, x.shape[2:], mode="bilinear", align_mode=1),
        F.interpolate(half, P.shape(x)[2:], mode="bilinear", align_corners=True),
        F.interpolate(x[:, :, 0], [7], mode="linear"),
        F.interpolate(x[:, None], scale_factor=2, mode="trilinear"),
        *(
            F.pad(x, [1, 2, 0, 3], mode)
            for mode in ("constant", "reflect", "replicate", "circular")
        ),
        *(F.pad(x, [0, 1] * 4, value=2), F.pad(x, [0, -x.shape[3] % 8, 0, -x.shape[2] % 8])),
        F.pad(x[:, :, 0], [1, 1], data_format="NLC"),
    ]


def check(function, specs, inputs, folder, real):
    paddle.jit.save(function, folder / "model", specs)
    expected = [tensor.numpy() for tensor in function(*map(P.to_tensor, inputs))]
    ours = [tensor.numpy() for tensor in paddle.jit.load(folder / "model")(*inputs)]
    for results in (ours, real(folder / "model", inputs)):
        for position, (got, wanted) in enumerate(zip(results, expected, strict=True)):
            assert got.dtype == wanted.dtype, position
            assert_close(got, wanted, 1e-5 * (wanted.dtype.kind == "f"), f"output {position}")


@pytest.mark.parametrize("function", [elementwise, reductions, shapes, indexing, creation, losses])
def test_ops_on_sequences(function, tmp_path, real):
    random = np.random.default_rng(1)
    inputs = [random.normal(size=(9, 14, 4)).astype("float32"), random.integers(0, 4, (9, 14))]
    specs = [InputSpec([None, None, 4]), InputSpec([None, None], "int64")]
    check(
        lambda x, ids: [*function(x, ids), x[..., 0] + ids.float()], specs, inputs, tmp_path, real
    )


@pytest.mark.parametrize("function", [images, resizing])
def test_ops_on_images(function, tmp_path, real):
    x = np.random.default_rng(1).normal(size=(7, 4, 13, 10)).astype("float32")
    real = partial(real, onednn=False)  # its oneDNN fails on NHWC, and on any resizing
    check(function, [InputSpec([None, 4, None, None])], [x], tmp_path, real)


def test_random_ops_draw_anew(tmp_path, real):
    def draws(x):
        shape = [x.shape[0], 500]
        return P.uniform(shape, min=2, max=3), P.randn(shape), P.randint(0, 3, shape), P.randperm(9)

    paddle.jit.save(draws, tmp_path / "model", [InputSpec([None])])
    uniform, normal, whole, order = real(tmp_path / "model", [np.ones(7, "float32")])
    assert uniform.shape == (7, 500) and 2 <= uniform.min() < 2.1 and 2.9 < uniform.max() <= 3
    assert normal.std() == pytest.approx(1, abs=0.1)
    assert set(whole.flat) == {0, 1, 2} and sorted(order) == list(range(9))
